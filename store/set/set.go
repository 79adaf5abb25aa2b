// Package set is the set type. A large set is a dict.Dict of pairs with no values.
//
// A small one is packed after a byte that gives its form. That is either the
// width of its members, which are all integers and in ascending order, or
// formStrings for packed items in the order in which they were added.
package set

import (
	"iter"
	"math/rand/v2"
	"strconv"

	"gridis/store"
	"gridis/store/dict"
	"gridis/store/pack"
)

const (
	formBytes   = 1
	formStrings = 0
)

// Set is a key that holds a set, or nothing. The members that it returns are
// good until it changes: see store.Entry.
type Set struct{ store.Entry }

// Open looks up a set.
func Open(tx *store.Tx, key []byte) (Set, error) {
	e, err := tx.Open(key, store.Set)
	return Set{e}, err
}

// Len is the number of members.
func (s *Set) Len() (n int) {
	if d := s.dict(); d != nil {
		return d.Len()
	}
	if numbers, ok := s.integers(); ok {
		return numbers.len()
	}
	for range pack.Items(s.strings()) {
		n++
	}
	return n
}

// Packed reports whether the set is in one of its small forms.
func (s *Set) Packed() bool { return s.dict() == nil }

// holdsIntegers reports whether the set is packed as integers.
func (s *Set) holdsIntegers() bool {
	_, ok := s.integers()
	return ok
}

// Has reports whether member is in the set.
func (s *Set) Has(member []byte) bool {
	s.Tx().Work(1)
	if d := s.dict(); d != nil {
		_, found := d.Get(member)
		return found
	}
	_, size := s.findPacked(member)
	return size > 0
}

// All yields every member. The set must not change meanwhile.
func (s *Set) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { s.each(yield) }
}

func (s *Set) each(yield func([]byte) bool) {
	if d := s.dict(); d != nil {
		for p := range d.All() {
			s.Tx().Work(1)
			if !yield(p.Field) {
				return
			}
		}
	} else if numbers, ok := s.integers(); ok {
		s.Tx().Work(numbers.len())
		for i := range numbers.len() {
			if !yield(s.digits(numbers.at(i))) {
				return
			}
		}
	} else {
		pack.Items(s.strings())(yield)
	}
}

// Scan visits about count members, or all of a packed set, and returns the next cursor or 0.
func (s *Set) Scan(cursor uint64, count int, visit func(member []byte)) uint64 {
	if d := s.dict(); d != nil {
		return d.Scan(cursor, count, func(p pack.Pair) {
			s.Tx().Work(1)
			visit(p.Field)
		})
	}
	for member := range s.All() {
		visit(member)
	}
	return 0
}

// Random returns any member of a set that exists, each equally likely.
func (s *Set) Random() (member []byte) {
	if d := s.dict(); d != nil {
		return d.Random().Field
	}
	index := rand.IntN(s.Len())
	if numbers, ok := s.integers(); ok {
		return s.digits(numbers.at(index))
	}
	for rest := s.strings(); index >= 0; index-- {
		member, rest = pack.Next(rest)
	}
	return member
}

func (s *Set) dict() *dict.Dict {
	d, _ := s.Object().(*dict.Dict)
	return d
}

func (s *Set) integers() (integers, bool) {
	packed := s.Bytes()
	if len(packed) == 0 || packed[0] == formStrings || s.Object() != nil {
		return integers{}, false
	}
	return integers{width: int(packed[0]), packed: packed[formBytes:]}, true
}

// strings is the items of a set that is missing, or is packed and not as integers.
func (s *Set) strings() []byte {
	packed := s.Bytes()
	return packed[min(formBytes, len(packed)):]
}

// findPacked returns where in Bytes a member is, with size 0 if it is missing.
func (s *Set) findPacked(member []byte) (at, size int) {
	if numbers, ok := s.integers(); ok {
		at, size = numbers.find(member)
	} else {
		at, size, _ = pack.Find(s.strings(), member)
	}
	return formBytes + at, size
}

func (s *Set) digits(n int64) []byte {
	var room [20]byte
	return s.Tx().Keep(strconv.AppendInt(room[:0], n, 10))
}
