package vectorset

import (
	"bytes"
	"slices"

	"gridis/store"
	"gridis/store/vector"
)

// Add reports whether the element is new. It creates the set if that is missing, and otherwise needs its Config.
func (s *Set) Add(a *Addition) (added bool, err error) {
	s.Tx().Work(a.InputDim * a.Dim >> 5)
	embedding, err := a.Embed(a.Project(a.Vector))
	if err != nil {
		return false, err
	}
	var p placement
	id, found := s.Find(a.Name)
	if l := s.large(); l != nil {
		s.borrowBeam(a.EF)
		s.Tx().Work(min(a.EF, l.Len()) * a.M)
		if found {
			p = l.planMove(id, embedding.Point(), a.EF)
		} else {
			p = l.planInsertion(embedding.Point(), a.EF)
		}
	}
	s.add(a, embedding, p)
	return !found, nil
}

// A change must be recorded before it is made, and its record has its edits. So each plan makes the change, and takes it back.

func (l *large) planInsertion(point vector.Point, ef int) (p placement) {
	p.id = l.graph.NextID()
	p.level = l.graph.LevelFor(p.id, point)
	l.graph.Put(p.id, p.level, point)
	l.graph.Connect(p.id, ef, &p.edits)
	l.unlink(p.edits)
	l.graph.Drop(p.id)
	return p
}

func (l *large) planMove(id uint32, point vector.Point, ef int) placement {
	p, old := placement{id: id, level: l.graph.Level(id)}, slices.Clone(l.graph.Point(id))
	l.graph.Disconnect(id, &p.edits)
	l.graph.SetPoint(id, point)
	l.graph.Connect(id, ef, &p.edits)
	l.unlink(p.edits)
	l.graph.SetPoint(id, old)
	return p
}

func (l *large) planRemoval(id uint32) (edits []vector.Edit) {
	l.graph.Disconnect(id, &edits)
	l.unlink(edits)
	return edits
}

// unlink reverses relink.
func (l *large) unlink(edits []vector.Edit) {
	for _, e := range slices.Backward(edits) {
		l.graph.Apply(e.Inverse())
	}
}

func (s *Set) add(a *Addition, embedding Embedding, p placement) {
	s.Record(new(a.change(p)))
	e := Element{a.Name, a.Attributes, embedding}
	if l := s.large(); !a.SetsAttributes && l != nil && l.graph.Has(p.id) {
		e.Attributes = l.element(p.id).Attributes
	}
	s.put(a.Config, p, e)
}

// Put adds an element of a set that was built elsewhere, under the next ID. It creates the set if that is missing. The name must
// be new. links has an item for each of the element's layers: IDs in use, which are linked to it for as long as both ends have room.
func (s *Set) Put(config Config, e Element, links [][]uint32) (id uint32) {
	p := placement{level: len(links) - 1}
	if l := s.large(); l != nil {
		p.id = l.graph.NextID()
		for layer, others := range links {
			room := config.Graph().MaxLinks(layer)
			others = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(others))), func(other uint32) bool {
				return l.graph.Level(other) < layer || len(l.graph.Links(other, layer)) == room
			})
			for _, other := range others[:min(len(others), room)] {
				p.edits = append(p.edits, vector.Edit{A: p.id, B: other, Layer: uint8(layer)})
			}
		}
	}
	s.Record(new(e.change(config, p)))
	s.put(config, p, e)
	return p.id
}

func (s *Set) put(config Config, p placement, e Element) {
	if !s.Exists() {
		s.Create(store.VectorSet)
		s.SetObject(newLarge(s.Heap(), config))
	}
	l := s.large()
	s.saveForUndo(p.id)
	l.put(p.id, p.level, e)
	s.relink(p.edits)
	s.Tx().Work(1 + (len(e.Components)+len(e.Attributes))>>8)
}

// Remove takes out an element, and deletes the key with its last.
func (s *Set) Remove(id uint32) {
	l := s.large()
	if l.Len() == 1 {
		s.DeleteAs("vrem") // Redis gives no del
		return
	}
	s.Tx().Work(l.config.M * l.config.M)
	s.remove(id, l.name(id), l.planRemoval(id))
}

func (s *Set) remove(id uint32, name []byte, edits []vector.Edit) {
	s.Record(&store.Change{Op: OpRemove, N: int64(id), Field: name, Value: appendEdits(nil, edits)})
	s.relink(edits)
	if l := s.large(); l.graph.Has(id) {
		s.saveForUndo(id)
		l.drop(id)
	}
}

// SetAttributes replaces an element's attributes, or with none removes them.
func (s *Set) SetAttributes(id uint32, attributes []byte) {
	s.Record(&store.Change{Op: OpAttributes, N: int64(id), Field: s.Name(id), Value: attributes})
	e := s.Element(id)
	e.Attributes = attributes
	s.put(s.Config(), placement{id: id}, e)
}

func (s *Set) relink(edits []vector.Edit) {
	const editBytes = 12
	l := s.large()
	if tx := s.Tx(); tx.Undoable() && len(edits) > 0 {
		tx.OnUndo(editBytes*cap(edits), func() { l.unlink(edits) })
	}
	l.relink(edits)
	s.Tx().Work(len(edits))
}

// saveForUndo comes before a change to an element, other than to its links.
func (s *Set) saveForUndo(id uint32) {
	tx, l := s.Tx(), s.large()
	switch {
	case !tx.Undoable():
	case l.graph.Has(id):
		e, level := l.element(id), l.graph.Level(id)
		e.Name, e.Attributes, e.Components = bytes.Clone(e.Name), bytes.Clone(e.Attributes), bytes.Clone(e.Components)
		tx.OnUndo(len(e.Name)+len(e.Attributes)+len(e.Components), func() { l.put(id, level, e) })
	default:
		tx.OnUndo(0, func() { l.drop(id) })
	}
}
