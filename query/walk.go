package query

import (
	"bytes"
	"math"
	"slices"

	"gridis/query/value"
	"gridis/store"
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

	shard  int
	done   bool
	room   int        // how many more matches are wanted
	hash   uint32     // where a scan goes on
	window value.Span // the items that are left of an index, or with no High the keys of a lookup

	batch       int
	stepLocked  func() error
	items, keys [maxBatch][]byte
	places      [maxBatch]store.Place
	entry       store.Entry
	edge        []byte
	chosen      map[string][]byte // see isChosen
}

func (s *Search) newWalk(p *Plan, visit func()) *walk {
	w := &walk{Search: s, plan: p, visit: visit, room: math.MaxInt, batch: minBatch}
	w.stepLocked = w.advance
	return w
}

func (w *walk) start(shard int) {
	w.shard, w.done, w.hash, w.window, w.chosen = shard, false, 0, value.Span{High: value.Everything.High}, nil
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
	next := w.scan
	switch x := w.plan.index; {
	case x != nil && !x.ready():
		return ErrIndexGone
	case !written:
		w.done = true
	case w.plan.Method == Lookup:
		next = w.lookUp
	case x != nil:
		// Fields that are due leave their entries in the wrong place.
		if part.ElementsDue() && w.Tx.ExpireSome(w.shard) && part.ElementsDue() {
			return nil
		}
		observerOf(w.Tx).updateIndexes()
		if !x.ready() {
			return ErrIndexGone
		}
		next = w.readIndex
	}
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

func (w *walk) test(e *store.Entry) {
	if w.Matches(e) {
		w.room--
		w.visit()
	}
}

func (w *walk) scan(store.DBSlice) {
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

func (w *walk) readIndex(part store.DBSlice) {
	sh, spans := shelvesOf(part)[w.plan.index], w.plan.spans
	if sh != nil && sh.repeats && w.plan.Method == InOrder {
		// An entry is sorted by its least value, which need not be one that the example asks for.
		spans = value.Spans{value.Everything}
	}
	backward := w.plan.Method == InOrder && w.Descending
	span := spans.First(w.window)
	if backward {
		span = spans.Last(w.window)
	}
	w.done = sh == nil || span.Empty()
	if w.done {
		return
	}
	w.view.Work += seekWork
	items := w.items[:0:min(w.batch, max(w.room, minBatch))]
	if backward {
		items = sh.Highest(items, span)
	} else {
		items = sh.Lowest(items, span)
	}
	switch tested := w.testItems(part, items, sh.repeats, spans); {
	case tested < len(items) || tested == cap(items):
		w.edge = append(w.edge[:0], items[tested-1]...)
		w.window = beyond(w.window, w.edge, backward)
	case backward:
		w.window.High = span.Low
	default:
		w.window.Low = span.High
	}
}

// beyond is what is left of a window after item. It may use the room after item's end.
func beyond(window value.Span, item []byte, backward bool) value.Span {
	if backward {
		return value.Span{Low: window.Low, High: item}
	}
	return value.Span{Low: append(item, 0), High: window.High}
}

func (w *walk) testItems(part store.DBSlice, items [][]byte, repeats bool, spans value.Spans) (tested int) {
	keys := w.keys[:len(items)]
	for i, item := range items {
		_, keys[i] = value.CutRank(item)
	}
	part.Prefetch(w.places[:], keys)
	for ; tested < len(items) && w.room > 0; tested++ {
		part.Peek(&w.entry, &w.places[tested])
		if !repeats || w.isChosen(items[tested], spans) {
			w.test(&w.entry)
		}
	}
	return tested
}

// isChosen picks one item to stand for an entry that has several: its lowest in
// spans. That depends on nothing but the entry, so it holds from page to page.
func (w *walk) isChosen(item []byte, spans value.Spans) bool {
	const worthRemembering = 16
	rank, key := value.CutRank(item)
	if chosen, known := w.chosen[string(key)]; known {
		w.view.Work++
		return bytes.Equal(rank, chosen)
	}
	if !w.view.Show(w.Keyset.Pattern, &w.entry) {
		return false
	}
	ranks := w.ranks.Of(&w.view, w.plan.index.attribute)
	at := slices.IndexFunc(ranks, spans.Contains)
	if at >= 0 && len(ranks) > worthRemembering {
		if w.chosen == nil {
			w.chosen = map[string][]byte{}
		}
		w.chosen[string(key)] = bytes.Clone(ranks[at])
	}
	return at >= 0 && bytes.Equal(rank, ranks[at])
}
