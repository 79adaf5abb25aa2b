package stream

import (
	"fmt"
	"slices"
	"testing"

	"gridis/store"
)

var (
	sampleWords     = [][]byte{[]byte("event"), []byte("completed"), []byte("job"), []byte("1234567")}
	group, consumer = []byte("workers"), []byte("worker-1")
)

func nthID(n int) ID { return ID{1_700_000_000_000 + uint64(n/10), uint64(n % 10)} }

func filled(t testing.TB, length int, pending bool) *Stream {
	s := newStream(t, usual)
	if pending {
		s.PutGroup(Group{Name: group})
		s.PutConsumer(group, Consumer{Name: consumer})
	}
	for n := range length {
		if err := s.Append(nthID(n), sampleWords); err != nil {
			t.Fatal(err)
		}
		if pending {
			s.PutPending(group, Pending{ID: nthID(n), Consumer: consumer})
		}
		s.Tx().Commit()
	}
	return s
}

func TestMemoryIsSmallAndCharged(t *testing.T) {
	const many = 50_000
	for _, c := range []struct {
		length      int
		pending     bool
		least, most int64
	}{
		{1, false, 24, 136},
		{1, true, 200, 1000},
		{many, false, 16 * many, 24 * many},
		{many, true, 96 * many, 132 * many},
	} {
		s := filled(t, c.length, c.pending)
		if used := s.MemoryUsage(); used < c.least || used > c.most || s.Tx().Usage().Used < c.least {
			t.Errorf("%+v takes %d bytes, and the store counts %d", c, used, s.Tx().Usage().Used)
		}
	}
}

func TestRecordsAndUndoCostWhatChanged(t *testing.T) {
	const length = 50_000
	s := filled(t, length, true)
	defer s.Tx().Rollback(s.Tx().Savepoint())
	for name, change := range map[string]func(){
		"Append":        func() { _ = s.Append(nthID(length), sampleWords) },
		"Remove":        func() { s.Remove(nthID(length/2 + 7)) },
		"Trim":          func() { s.Trim(Trimming{MaxLen: s.Len() - 50}) },
		"PutPending":    func() { s.PutPending(group, Pending{ID: nthID(777), Consumer: consumer}) },
		"RemovePending": func() { s.RemovePending(group, nthID(888)) },
	} {
		before := s.Tx().HeldBytes()
		change()
		if s.Tx().HeldBytes() == before || s.Tx().HeldBytes() > before+1024 {
			t.Errorf("%s holds %d bytes", name, s.Tx().HeldBytes()-before)
		}
	}
}

func TestCompactionMovesEveryKindOfCell(t *testing.T) {
	const length = 60_000
	s := filled(t, length, true)
	for n := range length {
		if n/300%4 != 0 {
			s.Remove(nthID(n))
			s.RemovePending(group, nthID(n))
		}
		s.Tx().Commit()
	}
	want, held := describe(s), s.Tx().Usage().Held
	for shard := range store.ShardOf(s.Key()).All() {
		for s.Tx().CompactSome(shard) {
		}
	}
	if after := s.Tx().Usage(); after.Held > held/2 || after.Held > after.Used*5/4 {
		t.Errorf("compaction took %d bytes to %d, of which %d are used", held, after.Held, after.Used)
	}
	if !slices.Equal(describe(s), want) {
		t.Error("compaction changed the stream")
	}
}

// work is one message's life in a capped stream.
func work(s *Stream, n, length int) {
	_ = s.Append(nthID(n), sampleWords)
	s.Trim(Trimming{MaxLen: length, WholeChunks: true})
	if s.GroupCount() > 0 {
		s.PutPending(group, Pending{ID: nthID(n), Consumer: consumer})
		s.RemovePending(group, nthID(n-length))
	}
	s.Tx().Commit()
}

func TestSteadyWorkAllocatesNothing(t *testing.T) {
	const length = 5000
	s, n := filled(t, length, true), length
	if allocations := testing.AllocsPerRun(5000, func() { work(s, n, length); n++ }); allocations != 0 {
		t.Errorf("%v allocations for each message", allocations)
	}
}

func BenchmarkSteadyWork(b *testing.B) {
	for _, length := range []int{10_000, 10_000_000} {
		for _, pending := range []bool{false, true} {
			b.Run(fmt.Sprintf("length=%d/pending=%v", length, pending), func(b *testing.B) {
				s := filled(b, length, pending)
				for n := length; b.Loop(); n++ {
					work(s, n, length)
				}
				b.ReportMetric(float64(s.MemoryUsage())/float64(s.Len()), "B/message")
			})
		}
	}
}
