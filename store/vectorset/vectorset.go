// Package vectorset is the vector set type: named vectors, each with optional attributes, in a graph that finds the most similar.
//
// An element is known by its node's ID in the graph. Change records name the links that were made and cut, so
// a follower, a restart and an undo compute no distances, and end with the very same graph.
package vectorset

import (
	"iter"

	"gridis/store"
	"gridis/store/vector"
)

// Set is a key that holds a vector set, or nothing. Its bytes point into the store: see store.Entry.
// Only Len, Find, Add and Put are for a set that may be missing.
type Set struct{ store.Entry }

// Open looks up a vector set.
func Open(tx *store.Tx, key []byte) (Set, error) {
	e, err := tx.Open(key, store.VectorSet)
	return Set{e}, err
}

// Element is all that a set has for a name, but for its links.
type Element struct {
	Name       []byte
	Attributes []byte // empty if it has none
	Embedding
}

// large is nil if the set is missing.
func (s *Set) large() *large {
	l, _ := s.Object().(*large)
	return l
}

// Len is the number of elements.
func (s *Set) Len() int {
	if l := s.large(); l != nil {
		return l.Len()
	}
	return 0
}

// Config is the set's.
func (s *Set) Config() Config { return s.large().config }

// Graph is for reading only.
func (s *Set) Graph() *vector.Graph { return &s.large().graph }

// WithAttributes counts the elements that have attributes.
func (s *Set) WithAttributes() int { return s.large().withAttributes }

// Find looks up an element's ID.
func (s *Set) Find(name []byte) (id uint32, found bool) {
	if l := s.large(); l != nil {
		if at, found := l.seek(name); found {
			return l.runs[at.run][at.index], true
		}
	}
	return 0, false
}

// Element needs an ID that is in use.
func (s *Set) Element(id uint32) Element { return s.large().element(id) }

// Name is the Element's, and quicker.
func (s *Set) Name(id uint32) []byte { return s.large().name(id) }

// From yields the IDs in the order of their names, from the first that is not below a name. The set must not change meanwhile.
func (s *Set) From(name []byte) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		l := s.large()
		for at, _ := l.seek(name); at.run < len(l.runs); at = (position{run: at.run + 1}) {
			for _, id := range l.runs[at.run][at.index:] {
				s.Tx().Work(1)
				if !yield(id) {
					return
				}
			}
		}
	}
}

// All implements sample.Population.
func (s *Set) All() iter.Seq[uint32] { return s.From(nil) }

// Random implements sample.Population.
func (s *Set) Random() uint32 { return s.large().random() }

// Packed implements sample.Population.
func (s *Set) Packed() bool { return len(s.large().runs) == 1 }

// Search finds the elements that are most similar to an embedding: in the graph, or if exact by a scan.
func (s *Set) Search(e Embedding, q vector.Query, exact bool) []vector.Match {
	q.Work = s.Tx().Work
	if exact {
		s.borrowBeam(q.K)
		return s.Graph().Scan(nil, e.Point(), q)
	}
	s.borrowBeam(max(q.K, q.EF, q.Effort))
	matches, _ := s.Graph().Search(nil, e.Point(), q)
	return matches
}

func (s *Set) borrowBeam(width int) {
	const bytesPerNode = 48 // in the beam, the frontier, the matches and the list of those visited
	s.Tx().Borrow(bytesPerNode * min(width, s.Len()))
}
