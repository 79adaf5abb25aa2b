package vectorset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gridis/store"
	"gridis/store/storetest"
)

// trial is a set beside the attributes that its names must have.
type trial struct {
	*testing.T
	*rand.Rand
	Set
	model map[string]string
	names int
}

func (tr *trial) change(removals int) {
	name, attributes := strconv.Itoa(tr.IntN(tr.names)), strconv.Itoa(tr.IntN(1000))[1:]
	_, existed := tr.model[name]
	id, found := tr.Find([]byte(name))
	switch luck := tr.IntN(10); {
	case found != existed:
		tr.Fatalf("Find(%s) is %v", name, found)
	case luck < removals:
		if found && tr.Len() > 1 {
			tr.Remove(id)
			delete(tr.model, name)
		}
	case found && luck%2 == 0:
		tr.SetAttributes(id, []byte(attributes))
		tr.model[name] = attributes
	default:
		a := Addition{Config: Config{Int8, 4, 3, 0}, Name: []byte(name), EF: 10, Attributes: []byte(attributes), SetsAttributes: !found}
		a.Vector = []float32{tr.Float32(), tr.Float32() - 0.5, tr.Float32() - 0.5}
		if added, err := tr.Add(&a); err != nil || added == existed {
			tr.Fatalf("Add(%s) gave %v, %v", name, added, err)
		}
		if !found {
			tr.model[name] = attributes
		}
	}
}

// contents checks a set against the model, and describes it with its graph.
func (tr *trial) contents(s *Set) (lines []string) {
	tr.Helper()
	var names []string
	withAttributes := 0
	for id := range s.All() {
		e := s.Element(id)
		if string(e.Attributes) != tr.model[string(e.Name)] {
			tr.Fatalf("%s has the attributes %q", e.Name, e.Attributes)
		}
		names, withAttributes = append(names, string(e.Name)), withAttributes+min(len(e.Attributes), 1)
		for layer := range s.Graph().Level(id) + 1 {
			lines = append(lines, fmt.Sprint(id, e, s.Graph().Links(id, layer)))
		}
	}
	if !slices.Equal(names, slices.Sorted(maps.Keys(tr.model))) || withAttributes != s.WithAttributes() {
		tr.Fatalf("the names are %v, and %d have attributes", names, s.WithAttributes())
	}
	return lines
}

func TestChangesAgreeWithAModelAndCanBeUndoneAndCopied(t *testing.T) {
	for _, names := range []int{3, 2000} {
		tx := storetest.Begin(t, store.Packing{}, storetest.RecordValues)
		s, _ := Open(tx, []byte("s"))
		copied, _ := Open(tx, []byte("copy"))
		tr := &trial{t, rand.New(rand.NewPCG(1, 0)), s, map[string]string{}, names}
		for _, removals := range []int{0, 3, 10, 1} {
			for range 2 * names {
				tr.change(removals)
				tx.Commit()
			}
			before, saved, savepoint := tr.contents(&tr.Set), maps.Clone(tr.model), tx.Savepoint()
			for range 300 {
				tr.change(4)
			}
			tx.Rollback(savepoint)
			tr.model = saved
			if !slices.Equal(tr.contents(&tr.Set), before) {
				t.Fatal("a rollback changed the set")
			}
		}

		var copier Copier
		var changes []store.Change
		keep := func(c store.Change) {
			c.Field, c.Value = slices.Clone(c.Field), slices.Clone(c.Value)
			changes = append(changes, c)
		}
		for !copier.Step(tr.Entry, 1, keep) {
			tr.change(4)
			made, _ := tx.Commit()
			for _, c := range made {
				copier.Follow(c, keep)
			}
		}
		for i := range changes {
			Apply(copied.Entry, &changes[i])
		}
		if !slices.Equal(tr.contents(&copied), tr.contents(&tr.Set)) {
			t.Error("the copy differs")
		}
	}
}

func TestASetIsSmallAndGivesItsMemoryBack(t *testing.T) {
	tx := storetest.Begin(t, store.Packing{})
	s, _ := Open(tx, []byte("s"))
	r := rand.New(rand.NewPCG(1, 0))
	fill := func(count int) {
		for i := range count {
			a := Addition{Config: Config{Int8, 16, 128, 0}, Name: []byte(strconv.Itoa(i)), EF: 1, Vector: make([]float32, 128)}
			a.Vector[r.IntN(128)], a.Vector[r.IntN(128)] = r.Float32(), r.Float32()
			_, _ = s.Add(&a)
			tx.Commit()
		}
	}
	fill(1)
	one := tx.Store().Account().Used()
	for _, count := range []int{500, 1500} { // in its shard's heap, and in one of its own
		fill(count)
		if each := int(s.MemoryUsage()) / count; each > 340 {
			t.Errorf("an element of 128 bytes takes %d", each)
		}
		for s.Len() > 10 {
			s.Remove(s.Random())
		}
		s.Delete()
		fill(1)
		if left := tx.Store().Account().Used() - one; left > 100 || left < -100 {
			t.Errorf("%d bytes are left", left)
		}
	}
}
