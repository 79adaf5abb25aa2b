package sort

import (
	"bytes"
	"cmp"
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/list"
	"gridis/store/set"
	"gridis/store/zset"
)

// arrange returns the elements that are wanted, in order. They point into the store.
func (r *request) arrange(c *command.Call) ([][]byte, error) {
	e := c.Tx.Find(r.source)
	length, err := lengthOf(e)
	if err != nil {
		return nil, err
	}
	// A set has no order of its own, which must not show in what is stored or what a script sees.
	if r.unsorted && e.Kind() == store.Set && (r.storing || c.Nested()) {
		r.unsorted, r.alpha, r.by = false, true, pattern{itself: true}
	}
	start, end := r.window(length)
	if r.unsorted {
		return slice(e, start, end, r.descending), nil
	}
	elements := slice(e, 0, length, false)
	weights, err := r.weigh(c, elements)
	if err != nil {
		return nil, err
	}
	r.sort(c.Tx, weights)
	wanted := store.Grow(c.Tx, [][]byte(nil), end-start)
	for _, w := range weights[start:end] {
		wanted = append(wanted, elements[w.index])
	}
	return wanted, nil
}

func lengthOf(e store.Entry) (int, error) {
	switch e.Kind() {
	case store.None:
		return 0, nil
	case store.List:
		return (&list.List{Entry: e}).Len(), nil
	case store.Set:
		return (&set.Set{Entry: e}).Len(), nil
	case store.SortedSet:
		return (&zset.SortedSet{Entry: e}).Len(), nil
	}
	return 0, store.ErrWrongType
}

// slice returns part of a collection, unsorted. reverse applies to lists and sorted sets, which have an order of their own.
func slice(e store.Entry, start, end int, reverse bool) [][]byte {
	elements := store.Grow(e.Tx(), [][]byte(nil), end-start)
	switch e.Kind() {
	case store.List:
		l, from := list.List{Entry: e}, list.Head
		if reverse {
			start, end, from = l.Len()-end, l.Len()-start, list.Tail
		}
		for _, element := range l.Range(start, end, from) {
			elements = append(elements, element)
		}
	case store.SortedSet:
		z, order := zset.SortedSet{Entry: e}, zset.Ascending
		if reverse {
			order = zset.Descending
		}
		for element := range z.Range(z.Ranks().Slice(start, end-start, order), order) {
			elements = append(elements, element.Member)
		}
	case store.Set:
		s, seen := set.Set{Entry: e}, 0
		for member := range s.All() {
			if seen++; seen > end {
				break
			} else if seen > start {
				elements = append(elements, member)
			}
		}
	}
	return elements
}

// weight is an element's place in the order. Its fields are compared one after another.
type weight struct {
	number float64
	text   []byte
	index  int
}

// weigh breaks ties between numbers by the elements. With ALPHA, what is missing comes before any text.
func (r *request) weigh(c *command.Call, elements [][]byte) ([]weight, error) {
	weights := store.Grow(c.Tx, []weight(nil), len(elements))[:len(elements)]
	for i, element := range elements {
		value, found, err := r.by.lookUp(c, element)
		if err != nil {
			return nil, err
		}
		w := weight{text: element, index: i}
		switch {
		case r.alpha && found:
			w.number, w.text = 1, value
		case r.alpha:
			w.text = nil
		case found:
			if w.number, err = command.Float(value); err != nil {
				return nil, resp.Error("ERR One or more scores can't be converted into double")
			}
		}
		weights[i] = w
		c.Tx.Work(1)
	}
	return weights, nil
}

func (r *request) sort(tx *store.Tx, weights []weight) {
	slices.SortFunc(weights, func(a, b weight) int {
		tx.Work(1)
		order := cmp.Compare(a.number, b.number)
		if order == 0 {
			order = bytes.Compare(a.text, b.text)
		}
		if r.descending {
			order = -order
		}
		return cmp.Or(order, a.index-b.index)
	})
}
