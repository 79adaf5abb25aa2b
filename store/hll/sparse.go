package hll

import "slices"

// sparse is runs of equal registers, each in one of three forms. Every number is stored less one.
//
//	00llllll            up to 64 zeros
//	01llllll llllllll   up to 16384 zeros
//	1rrrrrll            up to 4 registers of a rank up to 32
//
// A user can write any bytes at all, so nothing here trusts them.
type sparse []byte

const (
	longZerosTag  = 0x40
	rankedTag     = 0x80
	maxShortZeros = 64
	maxRankedRun  = 4
	maxSparseRank = 32
)

type run struct {
	rank   uint8
	length int
}

func (r run) appendTo(b []byte) []byte {
	switch n := r.length - 1; {
	case r.length == 0:
		return b
	case r.rank > 0:
		return append(b, rankedTag|(r.rank-1)<<2|byte(n))
	case r.length <= maxShortZeros:
		return append(b, byte(n))
	default:
		return append(b, longZerosTag|byte(n>>8), byte(n))
	}
}

// runAt returns an empty run for one that is cut short.
func (s sparse) runAt(at int) (_ run, end int) {
	switch b := s[at]; {
	case b >= rankedTag:
		return run{b>>2&31 + 1, int(b&3) + 1}, at + 1
	case b < longZerosTag:
		return run{0, int(b) + 1}, at + 1
	case at+1 < len(s):
		return run{0, int(b-longZerosTag)<<8 + int(s[at+1]) + 1}, at + 2
	}
	return run{}, at + 1
}

// each visits the runs, and reports whether they cover the registers exactly.
func (s sparse) each(visit func(first int, r run)) bool {
	first := 0
	for at := 0; at < len(s); {
		var r run
		if r, at = s.runAt(at); r.length == 0 || first+r.length > registerCount {
			return false
		}
		visit(first, r)
		first += r.length
	}
	return first == registerCount
}

func (s sparse) mergeInto(all *registers) bool {
	return s.each(func(first int, r run) {
		for i := first; r.rank > 0 && i < first+r.length; i++ {
			all[i] = max(all[i], r.rank)
		}
	})
}

// place is a run that has been found.
type place struct {
	run
	first                int // its first register
	previous, start, end int // offsets: of the run before it, and its own
}

func (s sparse) find(register int) (place, bool) {
	for first, previous, start := 0, 0, 0; start < len(s); {
		r, end := s.runAt(start)
		if register < first+r.length {
			return place{r, first, previous, start, end}, true
		}
		first, previous, start = first+r.length, start, end
	}
	return place{}, false
}

// split appends the runs that replace this one when one of its registers takes another rank.
func (p place) split(b []byte, register int, rank uint8) []byte {
	before := register - p.first
	b = run{p.rank, before}.appendTo(b)
	b = run{rank, 1}.appendTo(b)
	return run{p.rank, p.length - before - 1}.appendTo(b)
}

// joinFrom joins neighbouring runs of one rank, in place. It looks just as far
// as Redis does, or the two would come to hold different bytes.
func (s sparse) joinFrom(at int) sparse {
	const steps = 5
	for step := 0; step < steps && at+1 < len(s); step++ {
		r, next := s.runAt(at)
		if r.rank > 0 {
			if other, _ := s.runAt(next); other.rank == r.rank && r.length+other.length <= maxRankedRun {
				s[at] += byte(other.length)
				s, next = slices.Delete(s, next, next+1), at
			}
		}
		at = next
	}
	return s
}
