package intent

import (
	"bytes"
	"iter"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant/fence"
)

// The sorts of the definitions.
const (
	Sort         = "intent"
	decisionSort = "decision"
)

// Book is a tenant's intents and decisions on this member. A change to one needs the lock of its shard.
type Book struct {
	store  *store.Store
	fences *fence.Table
	bytes  atomic.Int64
	used   atomic.Bool // it has ever had anything

	mu        sync.Mutex
	intents   map[Name]*Held
	decisions map[Name]Decision
}

// Held is an Intent in a Book. Its keys are fenced.
type Held struct {
	*Intent
	Since time.Time
	// Logged is false for the decider's own, which lasts only as long as its leader does: the decision is what stores it.
	Logged bool

	encoded []byte
	fence   *fence.Fence
}

// Decision says that a transaction has committed. It is kept until all its intents are known to have been applied.
type Decision struct {
	// Intents has the shards of their names.
	Intents store.Shards
	Since   time.Time
}

const entryBytes = 256

// NewBook returns an empty one.
func NewBook(s *store.Store, fences *fence.Table) *Book {
	return &Book{store: s, fences: fences, intents: map[Name]*Held{}, decisions: map[Name]Decision{}}
}

// Bytes is the memory that the book holds. It is 0 only if that is empty.
func (b *Book) Bytes() int64 { return b.bytes.Load() }

// Add takes an intent as Encode gave it, and logs it in tx unless it is the decider's.
func (b *Book) Add(tx *store.Tx, name Name, encoded []byte) {
	in, _ := Decode(name.record(), encoded) // our own is sound
	logged := !in.Shards.Covers(1 << in.Decider)
	if logged {
		tx.Define(Sort, name.record(), encoded)
	}
	b.add(in, encoded, logged)
}

func (b *Book) add(in *Intent, encoded []byte, logged bool) {
	h := &Held{Intent: in, Since: time.Now(), Logged: logged, encoded: encoded, fence: b.fences.Raise(fence.Intent, in.Footprint(), 0)}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(in.Name)
	b.used.Store(true)
	b.intents[in.Name] = h
	b.bytes.Add(h.bytes())
}

func (h *Held) bytes() int64 {
	const changeBytes = 128
	return int64(entryBytes + len(h.encoded) + changeBytes*len(h.Changes))
}

// Find returns nil if there is no such intent.
func (b *Book) Find(name Name) *Held {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.intents[name]
}

// Remove forgets an intent, and lifts its fence.
func (b *Book) Remove(tx *store.Tx, h *Held) {
	if h.Logged {
		tx.Undefine(Sort, h.record())
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(h.Name)
}

func (b *Book) drop(name Name) {
	if h := b.intents[name]; h != nil {
		delete(b.intents, name)
		b.bytes.Add(-h.bytes())
		b.fences.Lift(h.fence)
	}
}

// Decide records that a transaction has committed, or with no intents forgets that.
func (b *Book) Decide(tx *store.Tx, name Name, intents store.Shards) {
	var value codec.Record
	if intents != 0 {
		value = value.Int(int64(intents))
	}
	tx.Define(decisionSort, name.record(), value)
	b.setDecision(name, intents)
}

func (b *Book) setDecision(name Name, intents store.Shards) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := len(b.decisions)
	delete(b.decisions, name)
	if intents != 0 {
		b.used.Store(true)
		b.decisions[name] = Decision{intents, time.Now()}
	}
	b.bytes.Add(entryBytes * int64(len(b.decisions)-before))
}

// Decided reports whether there is a decision.
func (b *Book) Decided(name Name) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, decided := b.decisions[name]
	return decided
}

// Contents is a copy of all that the book has.
func (b *Book) Contents() (map[Name]*Held, map[Name]Decision) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.intents), maps.Clone(b.decisions)
}

// Withdraw drops an intent if it is the decider's own, so that it never commits. It needs no lock, but
// must not run while that intent is being applied.
func (b *Book) Withdraw(name Name) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if h := b.intents[name]; h != nil && !h.Logged {
		b.drop(name)
	}
}

// Abandon drops the deciders' own intents in shards that this member no longer leads, so that they never commit.
func (b *Book) Abandon(shards store.Shards) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, h := range b.intents {
		if !h.Logged && h.Shards&shards != 0 {
			b.drop(name)
		}
	}
}

// Sorts is for store.Store.Keep.
func (b *Book) Sorts() []store.Sort {
	return []store.Sort{
		{Name: Sort, Essential: true, Definitions: intents{b}, Wipe: intents{b}.wipe},
		{Name: decisionSort, Essential: true, Definitions: decisions{b}, Wipe: decisions{b}.wipe},
	}
}

// settled is Contents as of a moment when the log has it all.
func (b *Book) settled() (held map[Name]*Held, decided map[Name]Decision) {
	if b.used.Load() {
		b.store.Settled(func() { held, decided = b.Contents() })
	}
	return held, decided
}

// intents and decisions implement store.Definitions.
type (
	intents   struct{ *Book }
	decisions struct{ *Book }
)

func (b intents) Restore(_ *store.Tx, record string, value []byte) error {
	if len(value) == 0 {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.drop(parseName(record))
		return nil
	}
	value = bytes.Clone(value)
	in, err := Decode(record, value)
	if err == nil {
		b.add(in, value, true)
	}
	return err
}

func (b intents) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		held, _ := b.settled()
		for name, h := range held {
			if h.Logged && !yield(name.record(), h.encoded) {
				return
			}
		}
	}
}

func (b intents) wipe(tx *store.Tx) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name := range b.intents {
		if tx.Locked().Covers(1 << name.Shard) {
			b.drop(name)
		}
	}
}

func (b decisions) Restore(_ *store.Tx, record string, value []byte) error {
	var intents store.Shards
	r := codec.Read(value)
	if len(value) > 0 {
		intents = store.Shards(r.Int())
	}
	b.setDecision(parseName(record), intents)
	return r.Err()
}

func (b decisions) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		_, decided := b.settled()
		for name, d := range decided {
			if !yield(name.record(), codec.Record(nil).Int(int64(d.Intents))) {
				return
			}
		}
	}
}

func (b decisions) wipe(tx *store.Tx) {
	_, decided := b.Contents()
	for name := range decided {
		if tx.Locked().Covers(1 << name.Shard) {
			b.setDecision(name, 0)
		}
	}
}
