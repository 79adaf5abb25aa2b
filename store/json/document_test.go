package json

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gridis/store"
	"gridis/store/storetest"
)

// model is a JSON value in the plainest form.
type model struct {
	kind   Kind
	name   string // as a member
	scalar string
	items  []*model
}

func (m *model) String() string {
	if !m.kind.IsContainer() {
		return m.scalar
	}
	var items []string
	for _, item := range m.items {
		if m.kind == Object {
			items = append(items, strconv.Quote(item.name)+":"+item.String())
		} else {
			items = append(items, item.String())
		}
	}
	return string("[{"[m.kind-Array]) + strings.Join(items, ",") + string("]}"[m.kind-Array])
}

func (m *model) clone() *model {
	clone := *m
	clone.items = nil
	for _, item := range m.items {
		clone.items = append(clone.items, item.clone())
	}
	return &clone
}

// trial is a document beside the model that it must agree with.
type trial struct {
	*testing.T
	*rand.Rand
	tx    *store.Tx
	model *model
	names int
}

func newTrial(t *testing.T, seed uint64) *trial {
	tr := &trial{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), tx: storetest.Begin(t, store.Packing{}, storetest.RecordValues)}
	tr.replace(&model{kind: Array + Kind(seed%2)})
	return tr
}

func (tr *trial) open(key string) *Document {
	d, _ := Open(tr.tx, []byte(key))
	return &d
}

func (tr *trial) must(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

func (tr *trial) parse(m *model) Value {
	v, err := Parse(tr.tx, []byte(m.String()))
	tr.must(err)
	return v
}

func (tr *trial) replace(m *model) {
	tr.model = m
	tr.must(tr.open("d").Set(nil, tr.parse(m)))
}

// invent makes a value of up to about so many parts.
func (tr *trial) invent(parts int) *model {
	tr.names++
	m := &model{kind: String, name: fmt.Sprint("name", tr.names)}
	switch luck := tr.IntN(40); {
	case parts > 1 || luck < 4:
		m.kind = Array + Kind(tr.IntN(2))
		for parts--; parts > 0; {
			size := 1
			if tr.IntN(8) == 0 {
				size += tr.IntN(parts)
			}
			m.items, parts = append(m.items, tr.invent(size)), parts-size
		}
	case luck == 4:
		m.scalar = `"` + strings.Repeat("long", tr.IntN(700)) + `"`
	case luck < 20:
		m.scalar = `"` + strings.Repeat("s", tr.IntN(30)) + `"`
	default:
		m.scalar = []string{"null", "true", "7", "-70000", "0.5", "18446744073709551615"}[tr.IntN(6)]
	}
	return m
}

func (tr *trial) someValue() *model { return tr.invent([]int{1, 1, 1, 1, 1, 5, 30, 300}[tr.IntN(8)]) }

func (tr *trial) change() {
	var at Address
	m := tr.model
	for tries := tr.IntN(12); tries > 0 && len(m.items) > 0; tries-- {
		if i := tr.IntN(len(m.items)); m.items[i].kind.IsContainer() {
			at, m = append(at, i), m.items[i]
		}
	}
	d, i := tr.open("d"), tr.IntN(len(m.items)+1)
	switch luck := tr.IntN(10); {
	case luck < 3 && i < len(m.items):
		v := tr.someValue()
		v.name, m.items[i] = m.items[i].name, v
		tr.must(d.Set(at.Child(i), tr.parse(v)))
	case luck < 6:
		count := min([]int{1, 1, 3, 200}[tr.IntN(4)], len(m.items)-i)
		m.items = slices.Delete(m.items, i, i+count)
		d.Remove(at.Child(i), count)
	case m.kind == Object:
		v := tr.someValue()
		m.items = append(m.items, v)
		tr.must(d.AddMember(at, []byte(v.name), tr.parse(v)))
	default:
		elements := tr.invent(2 + tr.IntN(20)*tr.IntN(20))
		elements.kind = Array
		m.items = slices.Insert(m.items, i, elements.items...)
		tr.must(d.Insert(at.Child(i), tr.parse(elements)))
	}
}

func (tr *trial) check(key string) {
	tr.Helper()
	root := tr.open(key).Root()
	if got, want := AppendText(nil, root), tr.model.String(); string(got) != want {
		tr.Fatalf("%s has %d bytes of text, and the model %d:\n%.300s\n%.300s", key, len(got), len(want), got, want)
	}
	tr.checkLookups(root, tr.model)
}

func (tr *trial) checkLookups(v Value, m *model) {
	if _, stray := v.Member([]byte("name0")); v.Len() != len(m.items) || stray.Kind() != Missing {
		tr.Fatalf("a container has %d items and not %d, or a stray member", v.Len(), len(m.items))
	}
	for i, want := range m.items {
		_, item := v.Item(i)
		if position, member := v.Member([]byte(want.name)); m.kind == Object && (position != i || !bytes.Equal(member.data, item.data)) {
			tr.Fatalf("%s is found at %d, and not at %d", want.name, position, i)
		}
		tr.checkLookups(item, want)
	}
}

// commit returns copies of the changes.
func (tr *trial) commit() []store.Change {
	changes, _ := tr.tx.Commit()
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Field, changes[i].Value = bytes.Clone(changes[i].Field), bytes.Clone(changes[i].Value)
	}
	return changes
}

func (tr *trial) applyTo(key string, changes []store.Change) {
	for i := range changes {
		Apply(tr.open(key).Entry, &changes[i])
	}
	tr.tx.Commit()
}

func TestChangesAgreeWithAModelAndCanBeReplayedAndUndone(t *testing.T) {
	for seed := range uint64(6) {
		tr := newTrial(t, seed)
		for range 120 {
			if tr.IntN(4) == 0 {
				before, saved := tr.tx.Savepoint(), tr.model.clone()
				for range 1 + tr.IntN(8) {
					tr.change()
				}
				if tr.IntN(4) == 0 {
					tr.replace(tr.invent(2 + tr.IntN(500)))
				}
				tr.tx.Rollback(before)
				tr.model = saved
			}
			tr.change()
			tr.applyTo("replica", tr.commit())
			tr.check("d")
		}
		tr.check("replica")
	}
}

func TestACopyInStepsFollowsChanges(t *testing.T) {
	restarts := 0
	for seed := range uint64(60) {
		tr := newTrial(t, seed)
		tr.replace(tr.invent(1500))
		tr.commit()
		var copier Copier
		var copied []store.Change
		keep := func(c store.Change) {
			c.Value = bytes.Clone(c.Value)
			copied = append(copied, c)
		}
		for count := 4; !copier.Step(tr.open("d").Entry, count, keep); count++ {
			tr.change()
			for _, c := range tr.commit() {
				if !copier.Follow(c, keep) {
					copier, copied = Copier{}, nil
					restarts++
				}
			}
		}
		tr.applyTo("copy", copied)
		tr.check("copy")
	}
	if restarts == 0 || restarts > 120 {
		t.Errorf("there were %d restarts", restarts)
	}
}

func TestALargeDocumentIsMovedAndCompactedAndFreedWhole(t *testing.T) {
	tr := newTrial(t, 1)
	used := func() int64 {
		tr.commit()
		return tr.tx.Store().Account().Used()
	}
	empty := used()
	for _, parts := range []int{1000, 40_000} {
		for range 2 { // it grows in the shard's heap, and then moves to one of its own
			v := tr.invent(parts)
			tr.model.items = append(tr.model.items, v)
			tr.must(tr.open("d").AddMember(nil, []byte(v.name), tr.parse(v)))
			tr.commit()
		}
		d := tr.open("d")
		if usage, text := d.MemoryUsage(), int64(len(tr.model.String())); usage < text/2 || usage > 2*text || used()-empty < usage*9/10 {
			t.Errorf("%d bytes of text count as %d, and the store has gained %d", text, usage, used()-empty)
		}
		d.CopyTo(&tr.open("{d}copy").Entry)
		tr.check("{d}copy")
		tr.open("{d}copy").Delete()

		tr.thin(nil, tr.model)
		tr.commit()
		for tr.tx.CompactSome(store.ShardOf([]byte("d")).First()) {
		}
		tr.check("d")
		tr.replace(&model{kind: Object})
		if left := used() - empty; left > 200 || left < -200 {
			t.Errorf("%d bytes are left", left)
		}
	}
}

// thin removes a third of the items throughout.
func (tr *trial) thin(at Address, m *model) {
	for i := len(m.items) - 1; i >= 0; i-- {
		if len(m.items[i].items) == 0 && tr.IntN(3) == 0 {
			m.items = slices.Delete(m.items, i, i+1)
			tr.open("d").Remove(at.Child(i), 1)
		} else {
			tr.thin(at.Child(i), m.items[i])
		}
	}
}

func TestAChangeToALargeDocumentRecordsAndSavesOnlyItsPath(t *testing.T) {
	tr := newTrial(t, 1)
	wide := &model{kind: Object}
	for range 20_000 {
		wide.items = append(wide.items, tr.invent(3))
	}
	wide.items[777].items[0].kind, wide.items[777].items[0].scalar = Null, "null"
	tr.replace(wide)
	tr.commit()
	tr.tx.Savepoint()
	tr.must(tr.open("d").Set(Address{777, 0}, NewInt(1)))
	if held := tr.tx.HeldBytes(); held > 300 {
		t.Errorf("the change and its undo hold %d bytes", held)
	}
	tr.tx.Release()
}
