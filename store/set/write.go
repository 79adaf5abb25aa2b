package set

import (
	"gridis/internal/decimal"
	"gridis/store"
	"gridis/store/dict"
	"gridis/store/pack"
)

// The changes that a set makes.
const (
	OpAdd        = store.OpElement + iota // Field is a member
	OpRemove                              // Field is not
	OpRemoveMany                          // nor are those packed in Field
)

// Add reports whether member is new.
func (s *Set) Add(member []byte) bool {
	if s.Has(member) {
		return false
	}
	s.Record(&store.Change{Op: OpAdd, Kind: store.Set, Field: member})
	s.Create(store.Set)
	if s.Packed() {
		if s.addInteger(member) || s.addString(member) {
			return true
		}
		s.unpack()
	}
	d := s.dict()
	d.SaveForUndo(s.Tx(), member)
	return d.Put(pack.Pair{Field: member})
}

// Remove reports whether member was there. The key goes with its last member.
// Unlike Add, it may be given bytes that the set returned.
func (s *Set) Remove(member []byte) bool {
	if !s.Has(member) {
		return false
	}
	s.RecordMember(&store.Change{Op: OpRemove, Field: member}, OpRemoveMany)
	var emptied bool
	if d := s.dict(); d != nil {
		d.SaveForUndo(s.Tx(), member)
		d.Remove(member)
		emptied = d.Len() == 0
	} else {
		at, size := s.findPacked(member)
		s.Splice(at, size, 0)
		emptied = len(s.Bytes()) == formBytes
	}
	if emptied {
		s.Delete()
	}
	return true
}

// Apply repeats one of the set's changes.
func Apply(e store.Entry, c *store.Change) {
	s := Set{e}
	switch c.Op {
	case OpAdd:
		s.Add(c.Field)
	case OpRemove:
		s.Remove(c.Field)
	case OpRemoveMany:
		for member := range pack.Items(c.Field) {
			s.Remove(member)
		}
	}
}

// addInteger reports false if the set cannot be packed as integers with this new member.
func (s *Set) addInteger(member []byte) bool {
	n, isInteger := decimal.Parse(member)
	numbers, ofIntegers := s.integers()
	if len(s.Bytes()) == 0 {
		numbers, ofIntegers = integers{width: 1}, true
	}
	if !isInteger || !ofIntegers || numbers.len() >= s.Tx().Packing().SetIntegers {
		return false
	}
	index, _ := numbers.search(n)
	width := max(numbers.width, widthOf(n))
	if numbers.len() == 0 {
		s.repack([]byte{byte(width)})
	} else if width > numbers.width {
		s.repack(numbers.widened(width))
	}
	putInteger(s.Splice(formBytes+index*width, 0, width), n)
	return true
}

// addString reports false if the set cannot be packed as strings with this new member.
func (s *Set) addString(member []byte) bool {
	limits := s.Tx().Packing()
	if len(member) > limits.SetValueBytes || s.Len() >= limits.SetMembers {
		return false
	}
	if len(s.Bytes()) == 0 || s.holdsIntegers() {
		packed := append(make([]byte, 0, 64), formStrings)
		for number := range s.All() {
			packed = pack.Append(packed, number)
		}
		s.repack(packed)
	}
	pack.Put(s.Splice(len(s.Bytes()), 0, pack.Size(len(member))), member)
	return true
}

func (s *Set) repack(packed []byte) { copy(s.Splice(0, len(s.Bytes()), len(packed)), packed) }

func (s *Set) unpack() {
	d := dict.New(s.Heap(), s.Tx().Seed())
	for member := range s.All() {
		d.Put(pack.Pair{Field: member})
	}
	s.SetObject(d)
}
