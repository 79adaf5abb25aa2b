package cluster

import (
	"sync"
	"sync/atomic"
	"time"

	"gridis/cluster/peer"
	"gridis/resp"
	"gridis/store/codec"
	"gridis/tenant"
)

// This file has every member refuse a tenant's commands while one of them runs a busy script, which may hold shards on any.

// BeginBusy implements instance.Member. Each other member refuses for as long as a stream lasts, so a crash ends that too.
func (n *Node) BeginBusy(t *tenant.Tenant, reason error) (end func()) {
	const patience = time.Second
	endHere := t.Busy.Begin(reason)
	var streams []*peer.Stream
	var answers atomic.Int64
	for _, member := range n.Others() {
		answered := sync.OnceFunc(func() { answers.Add(1) })
		if stream := n.openControl(member, serviceBusy, receiveOnce(func([]byte) { answered() })); stream != nil {
			stream.Send(codec.Record(nil).Int(int64(t.Number())).Text(reason.Error()))
			streams = append(streams, stream)
		}
	}
	return func() {
		for _, stream := range streams {
			stream.Send(nil)
			defer stream.Close()
		}
		// Whoever has the script's reply must not be told BUSY afterwards, by any member.
		n.await(patience, func() bool { return answers.Load() == int64(len(streams)) })
		endHere()
	}
}

// busyElsewhere is the other end of BeginBusy's stream.
type busyElsewhere struct {
	node   *Node
	stream *peer.Stream
	end    func()
}

// Receive takes the tenant and the reason, and later an empty message, which it answers.
func (b *busyElsewhere) Receive(message []byte) {
	if len(message) == 0 {
		b.Closed()
		b.stream.Send(nil)
		return
	}
	r := codec.Read(message)
	if t := b.node.engine.Tenants.Numbered(uint64(r.Int())); t != nil {
		b.end = t.Busy.Begin(resp.Error(r.Text()))
	}
}

func (b *busyElsewhere) Closed() {
	if b.end != nil {
		b.end()
	}
	b.end = nil
}
