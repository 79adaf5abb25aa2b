package query

import (
	"bytes"
	"math"
	"slices"

	"gridis/query/value"
	"gridis/store"
	"gridis/store/vector"
)

const (
	// stepWork is how much attribute.View.Work is done under one lock: a few hundred microseconds.
	stepWork = 4096
	// maxBatch entries are fetched from memory together. A walk starts with fewer, in case they are costly.
	minBatch, maxBatch = 8, 64
	seekWork           = 16
)

// walk follows a plan through one shard after another. Between steps it holds only a position.
type walk struct {
	*Search
	plan  *Plan
	visit func() // with the match in the view
	// visitItem, if not nil, takes its place where an index alone shows that there is a match.
	visitItem func(item, key []byte)

	shard  int
	done   bool
	reads  source
	leg    int        // of the plan
	room   int        // how many more matches are wanted
	hash   uint32     // where a scan goes on
	window value.Span // the items that are left of an index, or with no High the keys of a lookup

	batch               int
	stepLocked          func() error
	items, keys, sought [maxBatch][]byte
	places              [maxBatch]store.Place
	entry               store.Entry
	edge                []byte
	chosen              map[string][]byte // see isChosen

	// remembers says that seen, the keys that have been met in the shard, keeps an entry from being met twice.
	remembers bool
	seen      map[string]struct{}
	seenBytes int
	judged    bool // the shard's entries come from an index that has only members
	trimAt    int  // see narrow

	// These are for a plan on vectors.
	farthest float64 // the greatest distance that is still of use
	filters  bool
	nodes    []vector.Match
}

func (s *Search) newWalk(p *Plan, visit func()) *walk {
	w := &walk{Search: s, plan: p, visit: visit, room: math.MaxInt, batch: minBatch, farthest: math.Inf(1)}
	// Working out which of an entry's items stands for it would mean reading its words again.
	w.remembers = !s.repeatable && p.Method != InOrder && slices.ContainsFunc(p.legs, func(leg candidate) bool { return leg.index.reading != nil })
	w.stepLocked = w.advance
	return w
}

// source is what a walk reads of a shard. It is chosen at the first step there.
type source uint8

const (
	unchosen source = iota
	theTable
	theKeys
	theSpans
	theShelf // all of it, in no useful order
	theVectors
)

func (w *walk) start(shard int) {
	w.shard, w.done, w.reads, w.hash = shard, false, unchosen, 0
	w.Tx.Borrow(-w.seenBytes)
	w.seen, w.seenBytes = nil, 0
	w.startLeg(0)
}

// isNew reports whether a key is met for the first time.
func (w *walk) isNew(key []byte) bool {
	if _, met := w.seen[string(key)]; met {
		return false
	}
	if w.seen == nil {
		w.seen = map[string]struct{}{}
	}
	w.seenBytes += store.MapEntryBytes + len(key)
	w.Tx.Borrow(store.MapEntryBytes + len(key))
	w.seen[string(key)] = struct{}{}
	return true
}

func (w *walk) startLeg(leg int) {
	w.leg, w.window, w.chosen = leg, value.Span{High: value.Many.High}, nil
}

// resume goes on from a cursor's position in the shard.
func (w *walk) resume(hash uint32, item []byte) {
	w.window.Low = item
	switch {
	case w.plan.Method == Union:
		w.leg = int(hash)
	case w.plan.Method == Scan && hash != 0:
		w.hash, w.reads = hash, theTable
	case w.plan.Method == Scan && len(item) > 0:
		w.reads = theSpans
	}
}

// step is one short transaction.
func (w *walk) step() error {
	if w.Caller.Abandoned() {
		return ErrAbandoned
	}
	err := w.locked(1<<w.shard, w.stepLocked)
	w.Tx.Work(w.view.Work)
	return err
}

func (w *walk) advance() error {
	w.view.Work = 0
	part, written := w.Tx.DBSlice(w.Tx.DB(), w.shard)
	if w.Unclaimed && w.Registry.LapseClaims(w.Tx, w.shard) {
		return nil
	}
	if err := w.checkIndexes(); err != nil || !written {
		w.done = err == nil
		return err
	}
	if w.plan.Method >= Indexed && part.ElementsDue() && w.Tx.ExpireSome(w.shard) && part.ElementsDue() {
		return nil // fields that are due leave their entries in the wrong place
	}
	catchUp(w.Tx)
	if w.reads == unchosen {
		w.chooseSource(part)
	}
	if err := w.checkIndexes(); err != nil {
		return err
	}
	next := w.readIndex
	switch w.reads {
	case theTable:
		next = w.scanTable
	case theKeys:
		next = w.lookUp
	case theVectors:
		next = w.searchVectors
	default:
	}
	w.judged = w.reads == theSpans && !part.ElementsDue()
	for !w.done && w.room > 0 && w.view.Work < stepWork {
		before := w.view.Work
		next(part)
		if w.view.Work-before < stepWork/4 {
			w.batch = min(2*w.batch, maxBatch)
		} else {
			w.batch = max(w.batch/4, 1)
		}
	}
	return nil
}

func (w *walk) checkIndexes() error {
	p := w.plan
	if p.Method == Scan && w.reads == theSpans && (len(p.legs) == 0 || !p.legs[0].index.ready()) {
		return ErrIndexGone
	}
	isGone := func(c candidate) bool { return !c.index.ready() }
	if p.Method != Scan && (slices.ContainsFunc(p.legs, isGone) || slices.ContainsFunc(p.sieves, isGone)) {
		return ErrIndexGone
	}
	return nil
}

func (w *walk) chooseSource(part store.DBSlice) {
	p := w.plan
	var sh *shelf
	if len(p.legs) > 0 {
		sh = shelvesOf(part)[p.legs[0].index]
	}
	switch {
	case p.Method == Lookup:
		w.reads = theKeys
	case p.Method == Nearest:
		w.reads = theVectors
	case p.Method == Scan && !w.prefersMembers(part, sh):
		w.reads = theTable
	case p.Method == InOrder && sh != nil && sh.repeats && sh.width > 1:
		w.reads, w.room = theShelf, math.MaxInt
		w.startLeg(0)
	default:
		w.reads = theSpans
	}
}

// prefersMembers weighs the index of a keyset's members against the table, which is quicker to read for each key.
func (w *walk) prefersMembers(part store.DBSlice, sh *shelf) bool {
	const keysPerItem = 2
	switch p := w.plan; {
	case len(p.legs) == 0 || !p.legs[0].index.ready():
		return false
	case sh == nil || w.skipsManyClaims() || p.decides && w.visitItem != nil && !part.HasDeadlines():
		return true
	}
	// The choice shows in cursors, and must not tell how many keys are hidden from the user.
	return sh.Len()*keysPerItem < part.Len() || !w.ReadsAllUnder("")
}

func (w *walk) skipsManyClaims() bool {
	const few = 16
	return w.Unclaimed && w.Registry.claims.Deadlines(w.shard) > few
}

func (w *walk) test(e *store.Entry) {
	if w.judged && w.view.Show(w.Keyset.Pattern, e) && w.wants(e) || !w.judged && w.Matches(e) {
		w.room--
		w.visit()
	}
}

func (w *walk) scanTable(store.DBSlice) {
	w.hash = w.Tx.Scan(store.CursorAt(w.shard, w.hash), min(w.batch, w.room), w.test).Position()
	w.done = w.hash == 0
}

func (w *walk) lookUp(part store.DBSlice) {
	keys := w.plan.keys[w.shard]
	at, _ := slices.BinarySearchFunc(keys, w.window.Low, bytes.Compare)
	batch := keys[at:][:min(len(keys)-at, w.batch, w.room)]
	part.Prefetch(w.places[:], batch)
	for i := range batch {
		part.Peek(&w.entry, &w.places[i])
		w.test(&w.entry)
	}
	w.done = at+len(batch) == len(keys)
	if !w.done {
		w.window.Low = keys[at+len(batch)]
	}
}
