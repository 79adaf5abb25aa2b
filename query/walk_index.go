package query

import (
	"bytes"
	"slices"

	"gridis/query/value"
	"gridis/store"
)

// This file is the steps of a walk through an index.

func (w *walk) readIndex(part store.DBSlice) {
	leg := &w.plan.legs[w.leg]
	sh, spans := shelvesOf(part)[leg.index], leg.spans
	if sh != nil && sh.repeats && (w.plan.Method == InOrder) == (sh.width == 1) || w.reads == theShelf {
		// An entry is sorted, or filed among several attributes, by its least value, which need not be one that the example asks for.
		spans = value.Spans{value.Everything}
	} else if sh != nil && sh.many > 0 {
		spans = append(slices.Clip(spans), value.Many)
	}
	backward := w.plan.Method == InOrder && w.descending()
	span := spans.First(w.window)
	if backward {
		span = spans.Last(w.window)
	}
	switch {
	case sh != nil && !span.Empty():
	case w.leg+1 < len(w.plan.legs):
		w.startLeg(w.leg + 1)
		return
	default:
		w.done = true
		return
	}
	w.view.Work += seekWork
	tree, items := sh.Tree, w.items[:0:min(w.batch, max(w.room, minBatch))]
	if w.skipsManyClaims() {
		tree = observerOf(w.Tx).unclaimedIn(part, sh)
	}
	if backward {
		items = tree.Highest(items, span)
	} else {
		items = tree.Lowest(items, span)
	}
	switch tested := w.testItems(part, sh, items, spans); {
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

// testItems returns how many of some items it has dealt with before there were enough matches.
func (w *walk) testItems(part store.DBSlice, sh *shelf, items [][]byte, spans value.Spans) (tested int) {
	keys := w.keys[:len(items)]
	for i, item := range items {
		_, keys[i] = value.CutRanks(item, sh.width)
	}
	// An entry has one item at a point, however many values it has.
	once := !sh.repeats || sh.width == 1 && sh.many == 0 && w.plan.legs[w.leg].point != nil && w.plan.Method == Indexed
	remembers := w.remembers && (!once || w.plan.Method == Union)
	decided := w.plan.decides && w.visitItem != nil && (once || remembers) && sh.many == 0 && !part.HasDeadlines()
	for _, sieve := range w.plan.sieves {
		// Each needs the keys in order, and its own items to stand for every value.
		if other := shelvesOf(part)[sieve.index]; other != nil && (!other.repeats || other.width == 1 && other.many == 0) && (!sh.repeats || sh.width == 1) {
			w.sift(keys, other, sieve.point)
		} else {
			decided = false
		}
	}
	if !decided {
		part.Prefetch(w.places[:], slices.DeleteFunc(append(w.sought[:0], keys...), func(key []byte) bool { return key == nil }))
	}
	for placed := 0; tested < len(items) && w.room > 0; tested++ {
		switch key := keys[tested]; {
		case key == nil:
		case remembers && !w.isNew(key):
			w.view.Work++
			placed++
		case !decided:
			part.Peek(&w.entry, &w.places[placed])
			placed++
			if remembers || (once || sh.width > 1 || w.isChosen(items[tested], spans)) && !w.isInEarlierLeg() {
				w.test(&w.entry)
			}
		case w.Visible(key):
			w.room--
			w.view.Work++
			w.visitItem(items[tested], key)
		}
	}
	return tested
}

// sift sets to nil those of some ascending keys that a shelf does not have at a point.
func (w *walk) sift(keys [][]byte, sh *shelf, point []byte) {
	var held [][]byte
	for i, key := range keys {
		for len(held) > 0 && key != nil && bytes.Compare(held[0][len(point):], key) < 0 {
			held = held[1:]
		}
		if len(held) == 0 && key != nil {
			w.view.Work += seekWork
			held = sh.Lowest(w.sought[:], value.Span{Low: slices.Concat(point, key), High: value.StartingWith(point).High})
		}
		if len(held) == 0 || !bytes.Equal(held[0][len(point):], key) {
			keys[i] = nil
		}
	}
}

// isInEarlierLeg reports whether a union has met the entry already.
func (w *walk) isInEarlierLeg() bool {
	return w.leg > 0 && w.view.Show(w.Keyset.Pattern, &w.entry) && slices.ContainsFunc(w.plan.legs[:w.leg], func(leg candidate) bool {
		ranks := leg.index.ranksIn(&w.ranks, &w.view, leg.index.attributes[0])
		return slices.ContainsFunc(ranks, leg.spans.Contains) || value.Many.Contains(ranks[len(ranks)-1])
	})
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
	x := w.plan.legs[w.leg].index
	ranks := x.ranksIn(&w.ranks, &w.view, x.attributes[0])
	at := slices.IndexFunc(ranks, spans.Contains)
	if at >= 0 && len(ranks) > worthRemembering {
		if w.chosen == nil {
			w.chosen = map[string][]byte{}
		}
		w.chosen[string(key)] = bytes.Clone(ranks[at])
	}
	return at >= 0 && bytes.Equal(rank, ranks[at])
}
