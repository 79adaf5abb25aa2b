package hll

import (
	"slices"
	"sync"

	"gridis/store"
)

// A draft is a copy of a sketch. A sparse sketch is changed in one, since its
// bytes shift, and since it may turn out to be corrupt half-way through.
type draft struct {
	tx    *store.Tx
	bytes []byte
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

func (s *Sketch) draft() *draft {
	d := drafts.Get().(*draft)
	d.tx = s.Tx()
	d.bytes = append(d.bytes[:0], s.Bytes()...)
	if !s.Exists() {
		d.bytes = append(d.bytes, magic...)
		d.bytes = append(d.bytes, make([]byte, headerBytes-len(magic))...)
		d.bytes[encodingAt] = sparseEncoding
		d.bytes = run{0, registerCount}.appendTo(d.bytes)
	}
	return d
}

func (s *Sketch) save(d *draft) {
	d.bytes[staleAt] |= staleBit
	s.Update(d.bytes)
}

// raise makes a register at least rank, and reports whether it was less.
func (d *draft) raise(register int, rank uint8) (bool, error) {
	if d.bytes[encodingAt] == denseEncoding {
		registers := dense(d.bytes[headerBytes:])
		raised := registers.get(register) < rank
		if raised {
			registers.set(register, rank)
		}
		return raised, nil
	}
	runs := sparse(d.bytes[headerBytes:])
	at, found := runs.find(register)
	d.tx.Work(1 + at.start>>4)
	switch {
	case !found:
		return false, ErrCorrupt
	case at.rank >= rank:
		return false, nil
	case rank <= maxSparseRank:
		var room [5]byte
		parts := at.split(room[:0], register, rank)
		if growth := len(parts) - (at.end - at.start); growth <= 0 || len(d.bytes)+growth <= d.tx.Packing().SparseHyperLogLogBytes {
			d.bytes = slices.Replace(d.bytes, headerBytes+at.start, headerBytes+at.end, parts...)
			d.bytes = d.bytes[:headerBytes+len(sparse(d.bytes[headerBytes:]).joinFrom(at.previous))]
			return true, nil
		}
	}
	return true, d.outgrow(register, rank)
}

// outgrow raises a register for which the sparse encoding has no room.
func (d *draft) outgrow(register int, rank uint8) error {
	var all registers
	if !sparse(d.bytes[headerBytes:]).mergeInto(&all) {
		return ErrCorrupt
	}
	all[register] = rank
	d.makeDense(&all)
	return nil
}

func (d *draft) makeDense(all *registers) {
	d.bytes[encodingAt] = denseEncoding
	d.bytes = all.appendDense(d.bytes[:headerBytes])
}
