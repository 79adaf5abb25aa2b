package store

import (
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"gridis/store/table"
)

// View gives each entry of some shards to a Sink exactly once, as it was when the view began, while the shards go on changing.
// That is what an RDB file needs: unlike a snapshot, it has no way to say what became of a key afterwards.
//
// A walk goes through each space in hash order. A write to an entry that the walk has yet to reach first gives that entry
// to the sink, and the walk later passes over it. A flush or a swap copies nothing: the view holds on to the spaces themselves.
type View struct {
	tx   *Tx
	sink Sink
	pins []*pin // those that are left, in the order of the walk
	// remembered counts the keys in the pins' sets.
	remembered atomic.Int64
}

// Sink takes a view's entries. Its methods run under the entry's lock, on any goroutine. They must not change or keep it.
type Sink interface {
	Whole(db int, e *Entry)
	// Part takes some more of a large entry, and reports whether that was the last. Only one entry is in parts at a time.
	Part(db int, e *Entry) (done bool)
}

// A pin is a view's hold on one space. The lock of that space's shard guards it.
type pin struct {
	view      *View
	db, shard int
	// home has just the space, as its database 0, wherever that has gone in the store.
	home   shard
	passed uint64 // the walk has seen the hashes below this
	// written is the keys ahead of the walk that have changed.
	written map[xxh3.Uint128]struct{}
	// large is the keys behind the walk that the sink has yet to get. With inParts, it has had some of the first.
	large   []string
	inParts bool
}

// NewView begins a view of some locked shards. It is for one goroutine at a time, which must close it.
func (tx *Tx) NewView(shards Shards, pacer Pacer, sink Sink) *View {
	v := &View{tx: tx.store.NewTx(pacer), sink: sink}
	for i := range shards.All() {
		for db, sp := range tx.store.shards[i].spaces() {
			if !IsStaged(db) && sp.keys.Len() > 0 {
				p := &pin{view: v, db: db, shard: i, written: map[xxh3.Uint128]struct{}{}}
				p.home.setSpace(0, sp)
				sp.pins, v.pins = append(sp.pins, p), append(v.pins, p)
			}
		}
	}
	slices.SortStableFunc(v.pins, func(a, b *pin) int { return a.db - b.db })
	tx.store.pins.Add(int32(len(v.pins)))
	return v
}

// Bytes is about how much memory the view holds. Any goroutine may call it.
func (v *View) Bytes() int {
	const keyBytes = 40
	return keyBytes * int(v.remembered.Load())
}

// Step takes a shard's lock for a little more of the walk, and reports whether that is over.
func (v *View) Step() (done bool) {
	if len(v.pins) > 0 {
		v.withNext(func(p *pin) bool {
			p.step()
			return p.passed == WalkEnd && len(p.large) == 0
		})
	}
	return len(v.pins) == 0
}

// Close gives up what is left of the walk. The caller must hold no shard.
func (v *View) Close() {
	for len(v.pins) > 0 {
		v.withNext(func(*pin) bool { return true })
	}
}

func (v *View) withNext(work func(*pin) (finished bool)) {
	p := v.pins[0]
	_ = v.tx.Replay(1<<p.shard, func() error {
		if work(p) {
			p.remove()
			v.pins = slices.Delete(v.pins, 0, 1)
		}
		return nil
	})
}

func (p *pin) step() {
	const entriesPerStep = 64
	v, sp := p.view, p.home.space(0)
	e := Entry{tx: v.tx, shard: &p.home, epoch: p.home.epoch, shardIndex: uint8(p.shard)}
	if len(p.large) > 0 {
		e.key = []byte(p.large[0])
		e.hash = v.tx.store.Place(e.key).hash
		e.load()
		p.inParts = !v.sink.Part(p.db, &e)
		if !p.inParts {
			p.large = p.large[1:]
		}
		return
	}
	p.passed = uint64(sp.keys.Scan(uint32(p.passed), entriesPerStep, func(slot table.Slot) {
		e.hash, e.ref, e.record = slot.Hash(), slot.Ref(), sp.record(slot.Ref())
		e.key, e.payload = e.record.contents()
		switch {
		case p.wasWritten(e.key):
		case e.IsLarge():
			p.large = append(p.large, string(e.key))
		default:
			v.sink.Whole(p.db, &e)
		}
	}))
	if p.passed == 0 {
		p.passed = WalkEnd
	}
}

func (p *pin) wasWritten(key []byte) bool {
	if len(p.written) == 0 {
		return false
	}
	_, written := p.written[xxh3.Hash128Seed(key, p.view.tx.Seed())]
	return written
}

// preserve comes before a change to the entry.
func (e *Entry) preserve() {
	if sp := e.space(); sp != nil {
		for _, p := range sp.pins {
			p.preserve(*e)
		}
	}
}

func (p *pin) preserve(e Entry) {
	v := p.view
	if uint64(e.hash) >= p.passed {
		if !p.wasWritten(e.key) {
			p.written[xxh3.Hash128Seed(e.key, v.tx.Seed())] = struct{}{}
			v.remembered.Add(1)
			if e.Exists() {
				v.sink.Whole(p.db, &e)
			}
		}
		return
	}
	switch i := slices.Index(p.large, string(e.key)); {
	case i < 0:
	case i == 0 && p.inParts:
		for p.inParts {
			p.inParts = !v.sink.Part(p.db, &e)
		}
		p.large = p.large[1:]
	default:
		v.sink.Whole(p.db, &e)
		p.large = slices.Delete(p.large, i, i+1)
	}
}

func (p *pin) remove() {
	sp := p.home.space(0)
	p.view.remembered.Add(-int64(len(p.written)))
	p.view.tx.store.pins.Add(-1)
	sp.pins = slices.DeleteFunc(sp.pins, func(other *pin) bool { return other == p })
	if sp.released {
		sp.release()
	}
}
