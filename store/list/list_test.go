package list

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gridis/store"
	"gridis/store/storetest"
)

func newList(t testing.TB, listSize int) *List {
	tx := storetest.Begin(t, store.Packing{ListSize: listSize}, storetest.RecordValues)
	l, _ := Open(tx, []byte("l"))
	return &l
}

// trial is a list beside the slice that it must agree with, and a follower that sees only its changes.
type trial struct {
	*testing.T
	*rand.Rand
	l, follower *List
	model       [][]byte
}

func (tr *trial) element() []byte {
	switch luck := tr.IntN(200); {
	case luck == 0:
		return bytes.Repeat([]byte{0xff}, tr.IntN(20000))
	case luck < 20:
		return bytes.Repeat([]byte{byte(luck)}, 120+tr.IntN(16))
	case luck < 60:
		return []byte("aaa")[:tr.IntN(4)]
	}
	return fmt.Append(nil, tr.Uint32())
}

func (tr *trial) change(grow bool) {
	end, length := End(tr.IntN(2)), len(tr.model)
	switch luck := tr.IntN(100); {
	case grow && luck < 5:
		elements := make([][]byte, tr.IntN(12))
		for i := range elements {
			index, _ := end.Span(0, length+i)
			elements[i] = tr.element()
			tr.model = slices.Insert(tr.model, index, elements[i])
		}
		tr.l.Push(end, elements...)
	case length == 0 || luck < 10 || grow && luck < 75:
		index, _ := end.Span(0, length)
		if tr.IntN(4) == 0 {
			index = tr.IntN(length + 1)
		}
		tr.model = slices.Insert(tr.model, index, tr.element())
		tr.l.Insert(index, tr.model[index])
	case luck%3 == 0:
		index := tr.IntN(length)
		tr.model[index] = tr.element()
		tr.l.Set(index, tr.model[index])
	case luck%3 == 1:
		count := min(tr.IntN(3), length)
		if !grow && tr.IntN(40) == 0 {
			count = tr.IntN(length/4 + 1)
		}
		start, stop := end.Span(count, length)
		tr.model = slices.Delete(tr.model, start, stop)
		tr.l.Drop(end, count)
	case !grow && tr.IntN(10) == 0:
		tr.remove(tr.model[tr.IntN(length)], length, end)
	default:
		tr.remove(tr.model[tr.IntN(length)], 1+tr.IntN(3), end)
	}
}

func (tr *trial) remove(element []byte, most int, from End) {
	if from == Tail {
		slices.Reverse(tr.model)
		defer func() { slices.Reverse(tr.model) }()
	}
	want := 0
	tr.model = slices.DeleteFunc(tr.model, func(other []byte) bool {
		gone := want < most && bytes.Equal(other, element)
		if gone {
			want++
		}
		return gone
	})
	if got := tr.l.Remove(element, most, from); got != want {
		tr.Fatalf("removed %d elements, want %d", got, want)
	}
}

func (tr *trial) check(l *List) {
	length := len(tr.model)
	if !slices.EqualFunc(slices.Collect(l.All()), tr.model, bytes.Equal) || l.Exists() != (length > 0) {
		tr.Fatalf("the %d elements are not the %d expected", l.Len(), length)
	}
	for range min(length, 5) {
		start := tr.IntN(length)
		next := min(start+tr.IntN(300), length)
		for index, element := range l.Range(start, next, Tail) {
			next--
			if index != next || !bytes.Equal(element, tr.model[index]) {
				tr.Fatalf("element %d differs in reverse", next)
			}
		}
		if next != start || !bytes.Equal(l.At(start), tr.model[start]) {
			tr.Fatalf("element %d differs", start)
		}
	}
	if big := l.large(); big != nil {
		tr.checkMemory(big)
	}
}

func (tr *trial) checkMemory(big *large) {
	packed, cells := 0, 0
	for _, element := range tr.model {
		packed += packedSize(element)
	}
	for ref := range big.Cells() {
		cells += len(big.heap.Bytes(ref))
	}
	const keyBytes, endBytes = 2048, 2 * 64 << 10 // the key comes with the headers of its space and its object
	if leaked := int(big.heap.Usage().Used) - cells; leaked < 0 || leaked > keyBytes {
		tr.Fatalf("the heap holds %d bytes beyond the list's cells", leaked)
	}
	if big.bytes != packed || cells > 2*packed+endBytes {
		tr.Fatalf("%d bytes of elements count as %d, in cells of %d", packed, big.bytes, cells)
	}
}

// round makes some changes that it undoes, some that it keeps, and a step of compaction.
func (tr *trial) round(grow bool) {
	tx, changes := tr.l.Tx(), 1+tr.IntN(10+len(tr.model)/16)
	before, point := slices.Clone(tr.model), tx.Savepoint()
	for range changes {
		tr.change(!grow)
	}
	tx.Rollback(point)
	tr.model = before
	for range changes {
		tr.change(grow)
	}
	records, _ := tx.Commit()
	for i := range records {
		if c := &records[i]; c.Op >= store.OpElement {
			Apply(tr.follower.Entry, c)
		}
	}
	tr.follower.Tx().Commit()
	for shard := range store.ShardOf(tr.l.Key()).All() {
		tx.CompactSome(shard)
	}
	tr.check(tr.l)
	tr.check(tr.follower)
}

func TestAgreesWithASlice(t *testing.T) {
	for seed, listSize := range []int{0, 3, 128, -1, -2, -5} {
		t.Run(fmt.Sprint(listSize), func(t *testing.T) {
			tr := &trial{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), l: newList(t, listSize), follower: newList(t, 5)}
			for _, length := range []int{5, 5, 5, 30, 30, 300, 300, 5000} {
				for len(tr.model) < length {
					tr.round(true)
				}
				for len(tr.model) > 0 {
					tr.round(false)
				}
			}
		})
	}
}

func TestChangesFormAtTheLimitAndAtHalfOfIt(t *testing.T) {
	l := newList(t, 8)
	for l.large() == nil {
		l.Push(Tail, []byte("a"))
	}
	grown := l.Len()
	for l.large() != nil {
		l.Drop(Head, 1)
	}
	if grown != 9 || l.Len() != 4 {
		t.Errorf("large at %d elements and packed again at %d, want 9 and 4", grown, l.Len())
	}
}

func filled(t testing.TB, length int) *List {
	l := newList(t, -2)
	for i := range length {
		l.Push(End(i%2), []byte("0123456789"))
		l.Tx().Commit()
	}
	return l
}

func TestAQueueAllocatesNothing(t *testing.T) {
	for _, length := range []int{20, 100_000} {
		l, element := filled(t, length), []byte("0123456789")
		for _, end := range []End{Head, Tail} {
			if allocations := testing.AllocsPerRun(10_000, func() {
				l.Push(end, element)
				l.Peek(Tail - end)
				l.Drop(Tail-end, 1)
				l.Tx().Commit()
			}); allocations != 0 {
				t.Errorf("a push and a pop on %d elements allocate %v times", length, allocations)
			}
		}
	}
}

func TestRecordsAndUndoCostWhatChanged(t *testing.T) {
	l := filled(t, 100_000)
	if used, packed := l.MemoryUsage(), int64(l.large().bytes); used > packed*102/100 {
		t.Errorf("%d bytes of elements take %d", packed, used)
	}
	defer l.Tx().Rollback(l.Tx().Savepoint())
	for _, index := range []int{0, 50_000, 99_000} {
		l.Set(index, []byte("a longer element than before"))
		l.Insert(index, []byte("x"))
	}
	l.Remove([]byte("x"), 3, Head)
	l.Drop(Tail, 2)
	if held := l.Tx().HeldBytes(); held > 2000 {
		t.Errorf("eight small changes hold %d bytes", held)
	}
}

func BenchmarkTenMillion(b *testing.B) {
	const length = 10_000_000
	l, element := filled(b, length), []byte("01234567890123456789")
	for name, operation := range map[string]func(){
		"queue": func() { l.Push(Head, element[:10]); l.Drop(Tail, 1) },
		"at":    func() { l.At(rand.IntN(length)) },
		"set":   func() { l.Set(rand.IntN(length), element[:rand.IntN(len(element))]) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				operation()
				l.Tx().Commit()
			}
		})
	}
}
