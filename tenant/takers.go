package tenant

import (
	"bytes"
	"container/list"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/query"
	"gridis/query/example"
	"gridis/query/pattern"
	"gridis/store"
)

// TakerKey is the stand-in key on which every Taker of a database blocks. It is ready whenever a key that one may want has been written.
const TakerKey = "\x00keyset.take"

// A Taker is a command that waits for any entry that matches an example. It searches once, and whatever
// could match after that is among the keys written since it began.
type Taker struct {
	DB      int
	Pattern *pattern.Pattern
	Example *example.Example

	writes // that it has yet to try

	// Once it has blocked:
	waiter *Waiter
	number uint64 // in the order of blocking
	family *family
	line   *line
	place  *list.Element
}

type writes struct {
	keys    [][]byte
	swapped store.Shards // after SWAPDB, or too many writes to list, any of their keys may be new
}

// A family is the blocked takers of one pattern in one database. A written key is offered only to the lines that
// its entry's values select, and only until it has been taken. So a write costs the same however many wait.
type family struct {
	familyName
	pattern *pattern.Pattern
	writes
	lines      map[example.Equality]*line // the zero Equality has the takers that ask for no one value
	attributes map[string]int             // how many lines ask for a value of each
}

type familyName struct {
	db      int
	pattern string
}

type line struct {
	example.Equality
	takers list.List
}

// Takers is all those of a tenant.
type Takers struct {
	store *store.Store
	count atomic.Int64

	mu        sync.Mutex
	searching map[*Taker]struct{}
	families  map[familyName]*family
	blocked   uint64
}

// Add starts collecting keys for t, from each shard's next transaction on.
func (ts *Takers) Add(t *Taker) {
	ts.store.Demand(store.Keys)
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.count.Add(1) == 1 {
		ts.searching, ts.families = map[*Taker]struct{}{}, map[familyName]*family{}
	}
	ts.searching[t] = struct{}{}
}

// Block puts t in line, as w. It needs every shard.
func (ts *Takers) Block(t *Taker, w *Waiter) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.searching, t)
	name := familyName{t.DB, t.Pattern.String()}
	if ts.families[name] == nil {
		ts.families[name] = &family{familyName: name, pattern: t.Pattern, lines: map[example.Equality]*line{}, attributes: map[string]int{}}
	}
	ts.blocked++
	t.waiter, t.number, t.family = w, ts.blocked, ts.families[name]
	t.line = t.family.lineFor(t.Example)
	t.place = t.line.takers.PushBack(t)
}

// lineFor chooses the shortest that will do, since a value that many ask for tells them apart least.
func (f *family) lineFor(e *example.Example) *line {
	length := func(q example.Equality) int {
		if l := f.lines[q]; l != nil {
			return l.takers.Len()
		}
		return 0
	}
	var chosen example.Equality
	if choices := e.Equalities(); len(choices) > 0 {
		chosen = slices.MinFunc(choices, func(a, b example.Equality) int { return length(a) - length(b) })
	}
	if f.lines[chosen] == nil {
		f.lines[chosen] = &line{Equality: chosen}
		if chosen.Rank != "" {
			f.attributes[chosen.Attribute]++
		}
	}
	return f.lines[chosen]
}

// Remove undoes Add and Block.
func (ts *Takers) Remove(t *Taker) {
	ts.store.Withdraw(store.Keys)
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.count.Add(-1)
	delete(ts.searching, t)
	ts.leaveLine(t)
}

func (ts *Takers) leaveLine(t *Taker) {
	f, l := t.family, t.line
	if l == nil {
		return
	}
	t.line = nil
	l.takers.Remove(t.place)
	if l.takers.Len() > 0 {
		return
	}
	delete(f.lines, l.Equality)
	if l.Rank != "" {
		f.attributes[l.Attribute]--
	}
	if f.attributes[l.Attribute] == 0 {
		delete(f.attributes, l.Attribute)
	}
	if len(f.lines) == 0 {
		delete(ts.families, f.familyName)
	}
}

// Collect returns and forgets the writes that t has yet to try. Their shards are locked.
func (ts *Takers) Collect(t *Taker) (keys [][]byte, swapped store.Shards) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	w := t.writes
	t.writes = writes{}
	return w.keys, w.swapped
}

func (ts *Takers) read(changes []store.Change, locked store.Shards, ws *Waiters) {
	if ts.count.Load() == 0 {
		return
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	room := 16 << 20 // for copies of keys, of which each pattern has its own
	for i := range changes {
		c := &changes[i]
		written := c.Op.OnEntry() && c.Op != store.OpDelete && (i == 0 || !c.Repeats(&changes[i-1]) || changes[i-1].Op == store.OpDelete)
		returned := c.Op == store.OpDefine && string(c.Field) == query.ClaimSort
		if !written && !returned && c.Op != store.OpSwap {
			continue
		}
		for t := range ts.searching {
			t.note(c, t.DB, t.Pattern, locked, &room)
		}
		for _, f := range ts.families {
			if f.note(c, f.db, f.pattern, locked, &room) {
				ws.wake(dbKey{f.db, TakerKey}, locked)
			}
		}
	}
}

// note reports whether a change concerns the pattern.
func (w *writes) note(c *store.Change, db int, p *pattern.Pattern, locked store.Shards, room *int) bool {
	const keyBytes = 64
	switch {
	case c.Replaces(db):
		w.swapped |= locked
	case c.Op == store.OpSwap || c.DB != db || !p.Includes(c.Key):
		return false
	case *room < 0:
		w.swapped |= store.ShardOf(c.Key)
	default:
		w.keys = append(w.keys, bytes.Clone(c.Key))
		*room -= keyBytes + len(c.Key)
	}
	return true
}

// take removes the writes that are in some shards.
func (w *writes) take(shards store.Shards) (taken writes) {
	w.keys = slices.DeleteFunc(w.keys, func(key []byte) bool {
		isTaken := shards.Covers(store.ShardOf(key))
		if isTaken {
			taken.keys = append(taken.keys, key)
		}
		return isTaken
	})
	taken.swapped, w.swapped = w.swapped&shards, w.swapped&^shards
	return taken
}
