package hotkeys

import (
	"cmp"
	"container/heap"
	"slices"
)

const (
	maxCandidates  = 1024
	maxNameBytes   = 256
	candidateBytes = 112 // with its places in the map and the heap
)

// Key is a key's name, cut to 256 bytes, and a weight that it has at least had.
type Key struct {
	Name   string
	Weight int64
}

// ranking is Metwally's Space-Saving summary. It holds every key that has over 1/maxCandidates of all the weight.
type ranking struct {
	byName   map[string]*candidate
	lightest candidates
	bytes    int64
}

type candidate struct {
	Key
	inherited int64 // what it may have had before it became a candidate
	index     int
}

func (r *ranking) add(key []byte, weight int64) {
	key = key[:min(len(key), maxNameBytes)]
	c := r.byName[string(key)]
	if c == nil {
		c = r.admit(string(key))
	}
	c.Weight += weight
	heap.Fix(&r.lightest, c.index)
}

func (r *ranking) admit(name string) *candidate {
	if r.byName == nil {
		r.byName = map[string]*candidate{}
	}
	if len(r.lightest) < maxCandidates {
		c := &candidate{Key: Key{Name: name}}
		heap.Push(&r.lightest, c)
		r.byName[name] = c
		r.bytes += int64(candidateBytes + len(name))
		return c
	}
	c := r.lightest[0]
	delete(r.byName, c.Name)
	r.bytes += int64(len(name) - len(c.Name))
	c.Key, c.inherited = Key{Name: name}, c.atMost()
	r.byName[name] = c
	return c
}

func (r *ranking) top(count int) []Key {
	keys := make([]Key, len(r.lightest))
	for i, c := range r.lightest {
		keys[i] = c.Key
	}
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Name, b.Name)) })
	return keys[:min(count, len(keys))]
}

func (c *candidate) atMost() int64 { return c.Weight + c.inherited }

// candidates implements heap.Interface.
type candidates []*candidate

func (h candidates) Len() int           { return len(h) }
func (h candidates) Less(i, j int) bool { return h[i].atMost() < h[j].atMost() }

func (h candidates) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *candidates) Push(x any) {
	c := x.(*candidate)
	c.index, *h = len(*h), append(*h, c)
}

func (h *candidates) Pop() any { panic("a candidate is only ever replaced") }
