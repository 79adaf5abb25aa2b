package command

import (
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant/near"
)

// What an envoy says to a shadow, and then what a shadow answers, by the first byte of the message.
const (
	sayStanding = iota
	sayListen
	sayUnwatch
	sayOrders
	sayUnblock

	sayAnswers
	sayParked
	sayPushes
	sayEnded // this member has closed the shadow's connection
)

// An order is a request for another member to run.
type order struct {
	destination
	words   [][]byte
	queue   [][][]byte // of an EXEC
	caching bool       // see Client.MakeCachingException
	fill    bool       // the near cache wants the entry
	part    string     // if not "", this runs instead of the handler
	input   []byte

	// These are not sent.
	to     uint64
	writes bool
	ticket near.Ticket
	answer
}

// An answer is what became of an order.
type answer struct {
	fate  fate
	reply []byte
	entry []byte // for the near cache
}

type fate uint8

const (
	notRun fate = iota
	answered
	uncertain
)

func (o *order) append(r codec.Record) codec.Record {
	r = r.Int(int64(o.manner)).Int(int64(o.shards)).Int(int64(o.slot)).List(o.words).Int(int64(len(o.queue)))
	for _, words := range o.queue {
		r = r.List(words)
	}
	return r.Bool(o.caching).Bool(o.fill).Text(o.part).Bytes(o.input)
}

func readOrder(r *codec.Reader) (o order) {
	o.destination, o.words = destination{manner(r.Int()), store.Shards(r.Int()), int(r.Int())}, r.List()
	for range r.Int() {
		o.queue = append(o.queue, r.List())
	}
	o.caching, o.fill, o.part, o.input = r.Bool(), r.Bool(), r.Text(), r.Bytes()
	return o
}

func (a *answer) append(r codec.Record) codec.Record {
	return r.Int(int64(a.fate)).Bytes(a.reply).Bytes(a.entry)
}

func readAnswer(r *codec.Reader) answer { return answer{fate(r.Int()), r.Bytes(), r.Bytes()} }
