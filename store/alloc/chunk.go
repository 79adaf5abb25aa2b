//go:build (linux || darwin) && !race

package alloc

import (
	"iter"
	"math/bits"
	"os"
)

// chunkBytes is the size of a huge page, where pages have 4 KB.
const chunkBytes = 2 << 20

const maxChunkPages = chunkBytes / (4 << 10)

var (
	pageBytes  = os.Getpagesize()
	chunkPages = chunkBytes / pageBytes
)

// A chunk is an aligned stretch of address space, which is lent out in runs of pages.
type chunk struct {
	memory []byte
	free   pageSet
	warm   pageSet // the free pages that may be resident
	state  chunkState
	queued bool // in supply.filled

	longest    int // run of free pages
	prev, next *chunk
}

type chunkState uint8

const (
	small      chunkState = iota // it is made of ordinary pages
	collapsing                   // none of its pages may be given back just now
	huge
)

// A run is some pages of a chunk that follow one another.
type run struct{ first, pages int }

func (c *chunk) span(r run) []byte {
	end := (r.first + r.pages) * pageBytes
	return c.memory[r.first*pageBytes : end : end]
}

// bestFit is the shortest free run of at least so many pages, which there must be.
func (c *chunk) bestFit(pages int) run {
	best := run{pages: maxChunkPages + 1}
	for r := range c.free.runs() {
		if pages <= r.pages && r.pages < best.pages {
			best = r
		}
	}
	return best
}

type pageSet [maxChunkPages / 64]uint64

func (s *pageSet) add(r run) {
	for page := r.first; page < r.first+r.pages; page++ {
		s[page/64] |= 1 << (page % 64)
	}
}

func (s *pageSet) remove(r run) {
	for page := r.first; page < r.first+r.pages; page++ {
		s[page/64] &^= 1 << (page % 64)
	}
}

func (s *pageSet) count() (pages int) {
	for _, word := range s {
		pages += bits.OnesCount64(word)
	}
	return pages
}

// runs yields the set as runs that are as long as can be.
func (s *pageSet) runs() iter.Seq[run] {
	return func(yield func(run) bool) {
		for first := s.next(0, 0); first < maxChunkPages; {
			end := s.next(first, ^uint64(0))
			if !yield(run{first, end - first}) {
				return
			}
			first = s.next(end, 0)
		}
	}
}

// next is the first page from this one on that is in the set, or with flip all ones that is not.
func (s *pageSet) next(page int, flip uint64) int {
	for ; page < maxChunkPages; page = page&^63 + 64 {
		if word := (s[page/64] ^ flip) >> (page % 64); word != 0 {
			return page + bits.TrailingZeros64(word)
		}
	}
	return maxChunkPages
}
