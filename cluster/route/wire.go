package route

import (
	"encoding/binary"

	"gridis/engine"
	"gridis/pubsub"
	"gridis/pubsub/tracking"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
	"gridis/tenant/acl"
	"gridis/tenant/fence"
)

// This file is all that a forwarder and a remoteSession say to each other. A message is its kind, in one
// byte, and then the fields of package codec. Any change here needs a new peer.Version.

// What a forwarder sends.
const (
	msgState     = iota // a sessionState
	msgSubscribe        // a topic, and whether it is added or removed
	msgUnwatch
	msgRequests // a batchHeader, and some requests
	msgUnblock  // the error that ends the blocked command
	msgDelivered
	msgStep // of a transaction: see step.go
	// msgStepAtOnce is one whose transaction holds later locks, and so must wait for none here. That includes those
	// for which the caller's last transaction is still waiting, in a step that had no answer.
	msgStepAtOnce
	msgRelease // the caller's proxies, or its window
)

// What a remoteSession sends.
const (
	msgResponses = iota + 16 // the effects of a msgRequests, and a response to each request; or the answer to a msgStep
	msgBlocked               // the words with which the blocked request would have to start again, if they are not its own
	msgPushes                // in RESP3
	msgClosed                // this member has closed the caller's connection
	msgWoken                 // a proxy of the caller's has been
)

// sessionState is all of a caller that its requests depend on.
type sessionState struct {
	forwarder uint64
	tenant    uint64
	user      string
	db        int
	protocol  resp.Protocol
	address   string
	name      string
	noTouch   bool
	directAt  uint64 // the member whose port for Redis Cluster the caller is on, or 0
	monitors  bool
	timer     *scripting.Timer
	tracking  *engine.Tracking
	// trackerNumber changes when tracking is turned off and on again, though the state between is never sent.
	trackerNumber int64
	trackerID     tracking.ID
}

func (s *sessionState) encode() []byte {
	r := append(make(codec.Record, 0, 96), msgState).Int(int64(s.forwarder)).Int(int64(s.tenant)).Text(s.user)
	r = r.Int(int64(s.db)).Int(int64(s.protocol)).Text(s.address).Text(s.name).Bool(s.noTouch).Bool(s.monitors)
	r = r.Int(int64(s.directAt)).Bool(s.timer != nil)
	if t := s.timer; t != nil {
		r = r.Text(t.Name).Int(t.Run).Int(t.Due)
	}
	r = r.Bool(s.tracking != nil)
	if t := s.tracking; t != nil {
		r = r.Int(s.trackerNumber).Int(int64(s.trackerID)).Bool(t.Broadcast).Bool(t.OptIn).Bool(t.OptOut).Bool(t.NoLoop).Int(int64(len(t.Prefixes)))
		for _, prefix := range t.Prefixes {
			r = r.Text(prefix)
		}
	}
	return r
}

func readState(message []byte) *sessionState {
	r := codec.Read(message)
	s := &sessionState{
		forwarder: uint64(r.Int()), tenant: uint64(r.Int()), user: r.Text(),
		db: int(r.Int()), protocol: resp.Protocol(r.Int()), address: r.Text(), name: r.Text(), noTouch: r.Bool(), monitors: r.Bool(),
		directAt: uint64(r.Int()),
	}
	if r.Bool() {
		s.timer = &scripting.Timer{Name: r.Text(), Run: r.Int(), Due: r.Int()}
	}
	if r.Bool() {
		s.trackerNumber, s.trackerID = r.Int(), tracking.ID(r.Int())
		s.tracking = &engine.Tracking{Broadcast: r.Bool(), OptIn: r.Bool(), OptOut: r.Bool(), NoLoop: r.Bool()}
		for range r.Int() {
			s.tracking.Prefixes = append(s.tracking.Prefixes, r.Text())
		}
	}
	return s
}

func (t topic) encode(added bool) []byte {
	return codec.Record{msgSubscribe}.Int(int64(t.kind)).Text(t.name).Bool(added)
}

func readTopic(message []byte) (t topic, added bool) {
	r := codec.Read(message)
	return topic{pubsub.Kind(r.Int()), r.Text()}, r.Bool()
}

// batchHeader begins a msgRequests.
type batchHeader struct {
	// awaitDelivery asks for nothing to be run, and for a response once the tenant's pushes so far have arrived.
	awaitDelivery bool
	// reads and writes, if there are any, ask for nothing to be run, and for a window to be opened on those keys.
	reads, writes fence.Footprint
	// fenced says that the requests belong to that window. With whole, none may be declined for the size of the replies.
	fenced, whole bool
}

func (h batchHeader) forAll(int) batchHeader { return h }

func (h batchHeader) opensWindow() bool { return h.reads.Shards()|h.writes.Shards() != 0 }

// A request is a command for a remoteSession to run.
type request struct {
	destination
	words     [][]byte
	queue     [][][]byte // of an EXEC
	watch     watchRef   // of a WATCH or an EXEC
	age       int64      // see router.requestAge
	caching   bool       // CLIENT CACHING came just before it
	fill      bool       // the caller's near cache wants the entry
	onlyFills bool       // and no reply
	part      string     // if not "", this command.Part runs in place of the handler
	input     []byte     // the part's
}

// isPlain reports whether a request has only a destination and words, as most do.
func (q *request) isPlain() bool {
	return q.queue == nil && q.watch.id == 0 && q.age == 0 && !q.caching && !q.fill && !q.onlyFills && q.part == "" && q.input == nil
}

func (q *request) append(r codec.Record) codec.Record {
	r = r.Int(int64(q.manner)).Int(int64(q.shards)).Int(int64(q.slot)).List(q.words).Bool(q.isPlain())
	if q.isPlain() {
		return r
	}
	r = r.Int(int64(len(q.queue)))
	for _, words := range q.queue {
		r = r.List(words)
	}
	r = r.Int(int64(q.watch.id)).Int(int64(q.watch.shards))
	return r.Int(q.age).Bool(q.caching).Bool(q.fill).Bool(q.onlyFills).Text(q.part).Bytes(q.input)
}

// read takes the request's words from the front of room, and returns the rest of that.
func (q *request) read(r *codec.Reader, room [][]byte) [][]byte {
	q.destination = destination{manner(r.Int()), store.Shards(r.Int()), int(r.Int())}
	n := r.Int()
	q.words, room = room[:n:n], room[n:]
	for i := range q.words {
		q.words[i] = r.Bytes()
	}
	if plain := r.Bool(); plain {
		return room
	}
	for range r.Int() {
		q.queue = append(q.queue, r.List())
	}
	q.watch = watchRef{tenant.WatchID(r.Int()), store.Shards(r.Int())}
	q.age, q.caching, q.fill, q.onlyFills, q.part, q.input = r.Int(), r.Bool(), r.Bool(), r.Bool(), r.Text(), r.Bytes()
	return room
}

// encodeRequests makes a msgRequests. It counts the requests and their words, so that neither end has to grow a slice.
func encodeRequests(h batchHeader, requests []*forwardedRequest) codec.Record {
	const headBytes, wordBytes = 16, 3
	words, size := 0, headBytes
	for _, fr := range requests {
		words, size = words+len(fr.words), size+headBytes
		for _, word := range fr.words {
			size += wordBytes + len(word)
		}
	}
	r := append(make(codec.Record, 0, size), msgRequests).Bool(h.awaitDelivery).Bool(h.fenced).Bool(h.whole).Bool(h.opensWindow())
	if h.opensWindow() {
		r = r.Bytes(h.reads.Encode()).Bytes(h.writes.Encode())
	}
	r = r.Int(int64(len(requests))).Int(int64(words))
	for _, fr := range requests {
		r = fr.request.append(r)
	}
	return r
}

func readRequests(message []byte) (header batchHeader, requests []request) {
	r := codec.Read(message)
	header.awaitDelivery, header.fenced, header.whole = r.Bool(), r.Bool(), r.Bool()
	if r.Bool() {
		header.reads, _ = fence.DecodeFootprint(r.Bytes()) // a member's are sound
		header.writes, _ = fence.DecodeFootprint(r.Bytes())
	}
	requests = make([]request, r.Int())
	room := make([][]byte, r.Int())
	for i := range requests {
		room = requests[i].read(&r, room)
	}
	return header, requests
}

// effects is what some requests have done to their caller, beside their replies.
type effects struct {
	db          int  // as an EXEC has left it
	closing     bool // its connection is to be closed
	undelivered bool // the member has pushes on their way to the tenant's listeners
	opened      bool // it has opened the window that was asked for
	denials     []acl.Denial
}

func (e *effects) encode() codec.Record {
	r := codec.Record{msgResponses}.Int(int64(e.db)).Bool(e.closing).Bool(e.undelivered).Bool(e.opened).Int(int64(len(e.denials)))
	for _, d := range e.denials {
		r = r.Int(int64(d.Reason)).Text(d.Context).Text(d.Object).Text(d.User)
	}
	return r
}

func readEffects(message []byte) (e effects, responses codec.Reader) {
	r := codec.Read(message)
	e.db, e.closing, e.undelivered, e.opened = int(r.Int()), r.Bool(), r.Bool(), r.Bool()
	for range r.Int() {
		e.denials = append(e.denials, acl.Denial{Reason: acl.Reason(r.Int()), Context: r.Text(), Object: r.Text(), User: r.Text()})
	}
	return e, r
}

// A response is what became of a request.
type response struct {
	outcome outcome
	reply   []byte // in the caller's protocol
	output  []byte // a part's result, or the entry for the near cache
}

type outcome uint8

const (
	notRun outcome = iota
	answered
	uncertain
	abandoned // the caller went while it was blocked. This one is never sent
)

func (p *response) append(r codec.Record) codec.Record {
	return r.Int(int64(p.outcome)).Bytes(p.reply).Bytes(p.output)
}

// size is at least what append adds.
func (p *response) size() int { return 3*binary.MaxVarintLen64 + len(p.reply) + len(p.output) }

func readResponse(r *codec.Reader) response { return response{outcome(r.Int()), r.Bytes(), r.Bytes()} }

func encodeBlocked(pinned [][]byte) []byte { return codec.Record{msgBlocked}.List(pinned) }

func readPinned(message []byte) [][]byte {
	r := codec.Read(message)
	return r.List()
}
