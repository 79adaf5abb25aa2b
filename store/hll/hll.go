// Package hll is HyperLogLog, which estimates how many distinct items it has
// been given. It is not a type of its own: a sketch is a string, byte for byte
// the one that Redis would hold, so it can be moved between them with GET and SET.
package hll

import (
	"bytes"
	"encoding/binary"
	"errors"

	"gridis/store"
)

// Errors for a string that is not a sketch.
var (
	ErrNotSketch = errors.New("the string is not a HyperLogLog")
	ErrCorrupt   = errors.New("the HyperLogLog is corrupt")
)

// A sketch's header is followed by its registers, dense or sparse:
//
//	4 bytes   magic
//	1 byte    encoding
//	3 bytes   unused
//	8 bytes   the last estimate, whose top bit says that it is stale
const (
	magic       = "HYLL"
	encodingAt  = 4
	estimateAt  = 8
	staleAt     = 15
	staleBit    = 0x80
	headerBytes = 16

	denseEncoding, sparseEncoding = 0, 1
)

// Sketch is a key that holds a HyperLogLog, or nothing.
type Sketch struct{ store.Entry }

// Open looks up a sketch.
func Open(tx *store.Tx, key []byte) (Sketch, error) {
	e, err := tx.Open(key, store.String)
	if err == nil && e.Exists() && !wellFormed(e.Bytes()) {
		err = ErrNotSketch
	}
	return Sketch{e}, err
}

func wellFormed(b []byte) bool {
	return len(b) >= headerBytes && bytes.HasPrefix(b, []byte(magic)) &&
		(b[encodingAt] == sparseEncoding || b[encodingAt] == denseEncoding && len(b) == headerBytes+denseBytes)
}

func (s *Sketch) isDense() bool { return s.Exists() && s.Bytes()[encodingAt] == denseEncoding }

// Add creates the sketch if it is missing, and reports whether it has changed.
func (s *Sketch) Add(items [][]byte) (changed bool, err error) {
	if s.isDense() {
		return s.addInPlace(items), nil
	}
	d := s.draft()
	defer drafts.Put(d)
	changed = !s.Exists()
	for _, item := range items {
		raised, err := d.raise(s.observe(item))
		if err != nil {
			return false, err
		}
		changed = changed || raised
	}
	if changed {
		s.save(d)
	}
	return changed, nil
}

// addInPlace records only the bytes that change.
func (s *Sketch) addInPlace(items [][]byte) (changed bool) {
	for _, item := range items {
		register, rank := s.observe(item)
		if registers := dense(s.Bytes()[headerBytes:]); registers.get(register) < rank {
			at, inGroup := groupOf(register)
			group := dense(s.Tx().Keep(registers[at : at+groupBytes]))
			group.set(inGroup, rank)
			s.Patch(headerBytes+at, group)
			changed = true
		}
	}
	if b := s.Bytes()[staleAt]; changed && b&staleBit == 0 {
		s.Patch(staleAt, s.Tx().Keep([]byte{b | staleBit}))
	}
	return changed
}

func (s *Sketch) observe(item []byte) (register int, rank uint8) {
	s.work(len(item))
	return observe(item)
}

func (s *Sketch) work(bytes int) { s.Tx().Work(1 + bytes>>4) }

// Count is the estimate. It writes that into the header for next time.
func (s *Sketch) Count() (int64, error) {
	b := s.Bytes()
	if !s.Exists() {
		return 0, nil
	}
	if b[staleAt]&staleBit == 0 {
		return int64(binary.LittleEndian.Uint64(b[estimateAt:])), nil
	}
	var h histogram
	s.work(len(b))
	if s.isDense() {
		var all registers
		dense(b[headerBytes:]).mergeInto(&all)
		h = all.histogram()
	} else if !sparse(b[headerBytes:]).each(func(_ int, r run) { h[r.rank] += r.length }) {
		return 0, ErrCorrupt
	}
	estimate := h.estimate()
	s.Patch(estimateAt, s.Tx().Keep(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), uint64(estimate))))
	return estimate, nil
}

// Union is any number of sketches taken together. The zero Union is empty.
type Union struct {
	registers
	anyDense bool
}

// Include adds a sketch, which may be missing.
func (u *Union) Include(s *Sketch) error {
	s.work(len(s.Bytes()))
	switch {
	case s.isDense():
		u.anyDense = true
		dense(s.Bytes()[headerBytes:]).mergeInto(&u.registers)
	case s.Exists() && !sparse(s.Bytes()[headerBytes:]).mergeInto(&u.registers):
		return ErrCorrupt
	}
	return nil
}

// Count is the estimate.
func (u *Union) Count() int64 {
	h := u.histogram()
	return h.estimate()
}

// Merge makes the sketch a union in which it has been included.
func (s *Sketch) Merge(u *Union) error {
	d := s.draft()
	defer drafts.Put(d)
	if u.anyDense {
		d.makeDense(&u.registers)
	} else {
		for register, rank := range &u.registers {
			if rank == 0 {
				continue
			}
			if _, err := d.raise(register, rank); err != nil {
				return err
			}
		}
	}
	s.save(d)
	return nil
}
