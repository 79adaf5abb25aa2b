package journal_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"gridis/pubsub/event"
	"gridis/pubsub/journal"
	"gridis/store"
	"gridis/store/replay"
)

type fixture struct {
	*journal.Set
	t  *testing.T
	tx *store.Tx
}

func newFixture(t *testing.T) *fixture {
	data := store.New(store.Options{Seed: rand.Uint64()})
	return &fixture{journal.NewSet(data), t, data.NewTx(replay.Pacer{})}
}

func (f *fixture) resize(limit int) {
	f.Resize(f.tx, "j", limit)
	f.Read(f.tx.Commit())
}

func (f *fixture) add(shard int, body []byte) journal.Entry {
	e := journal.Entry{ID: f.IDs.Next(1e12, shard), Body: body}
	f.Append(f.tx, "j", e)
	f.Read(f.tx.Commit())
	return e
}

// page passes the cursor through its text, as a client does.
func (f *fixture) page(from journal.Cursor, count int) (p journal.Page, next journal.Cursor) {
	f.t.Helper()
	from, err := journal.ParseCursor(from.String())
	p, exists := f.Page(f.tx, "j", from, store.AllShards, count)
	if err != nil || !exists {
		f.t.Fatalf("exists: %v, error: %v", exists, err)
	}
	next = p.Start
	for _, e := range p.Entries {
		next.Pass(e.ID)
	}
	return p, next
}

func (f *fixture) restored() *fixture {
	again := newFixture(f.t)
	for name, value := range f.Headers().Stored() {
		if err := again.Headers().Restore(again.tx, name, value); err != nil {
			f.t.Fatal(err)
		}
	}
	for name, value := range f.Stored() {
		if err := again.Restore(again.tx, name, value); err != nil {
			f.t.Fatal(err)
		}
	}
	return again
}

func same(a, b []journal.Entry) bool {
	return slices.EqualFunc(a, b, func(a, b journal.Entry) bool { return a.ID == b.ID && bytes.Equal(a.Body, b.Body) })
}

func TestAReaderMissesNothingWithoutAGap(t *testing.T) {
	for _, limit := range []int{2000, 100_000} {
		f, random := newFixture(t), rand.New(rand.NewPCG(1, uint64(limit)))
		f.resize(limit)
		_, cursor := f.page(journal.Now, 1)
		var unread []journal.Entry
		gaps := 0
		for step := range 1200 {
			for range random.IntN(8) * (1 + step%400/399*limit/100) {
				unread = append(unread, f.add(random.IntN(5)*7, bytes.Repeat([]byte{byte(step)}, 1+random.IntN(150))))
			}
			if step%97 == 0 {
				f = f.restored()
			}
			kept, _ := f.page(journal.Oldest, limit)
			lost := len(unread) > len(kept.Entries)
			if lost {
				unread, gaps = unread[len(unread)-len(kept.Entries):], gaps+1
			}
			count := 1 + random.IntN(40)
			p, next := f.page(cursor, count)
			if count = min(count, len(unread)); p.Gap != lost || !same(p.Entries, unread[:count]) {
				t.Fatalf("limit %d, step %d: gap is %v, want %v; %d entries, want %d", limit, step, p.Gap, lost, len(p.Entries), count)
			}
			cursor, unread = next, unread[count:]
			if f.Bytes() > int64(limit*9/8+4096) {
				t.Fatalf("%d bytes for a limit of %d", f.Bytes(), limit)
			}
		}
		f.resize(0)
		if gaps == 0 || f.Bytes() != 0 {
			t.Errorf("limit %d: %d gaps, and %d bytes at the end", limit, gaps, f.Bytes())
		}
	}
}

func TestAShardThatCommitsLateIsNotPassedOver(t *testing.T) {
	f := newFixture(t)
	f.resize(1000)
	late := journal.Entry{ID: f.IDs.Next(1e12, 1), Body: []byte("late")}
	f.add(2, []byte("prompt"))
	_, cursor := f.page(journal.Oldest, 10)
	f.Append(f.tx, "j", late)
	f.Read(f.tx.Commit())
	if p, _ := f.page(cursor, 10); p.Gap || !same(p.Entries, []journal.Entry{late}) {
		t.Errorf("got %+v", p)
	}
}

func TestACursorFromAnotherHistoryFindsAGap(t *testing.T) {
	f := newFixture(t)
	f.resize(1000)
	_, empty := f.page(journal.Now, 1)
	earlier := f.restored()
	f.add(0, []byte("lost in a crash"))
	_, ahead := f.page(journal.Now, 1)
	earlier.IDs.Passed(event.ID(1 << 60))
	written := earlier.add(0, []byte("written since"))
	if p, _ := earlier.page(ahead, 10); !p.Gap || !same(p.Entries, []journal.Entry{written}) {
		t.Errorf("after a lost write: got %+v", p)
	}
	f.resize(0)
	f.resize(1000)
	if p, _ := f.page(empty, 10); !p.Gap {
		t.Error("no gap in a journal that was made again")
	}
	first, second := newFixture(t), newFixture(t)
	first.Provide("j", 1000)
	second.Provide("j", 1000)
	_, empty = first.page(journal.Now, 1)
	if p, _ := second.page(empty, 10); !p.Gap {
		t.Error("no gap in a server that started empty")
	}
}

func TestADamagedCursorIsRefused(t *testing.T) {
	f := newFixture(t)
	f.resize(1000)
	f.add(0, []byte("a"))
	f.add(9, []byte("b"))
	_, cursor := f.page(journal.Now, 1)
	text := cursor.String()
	for size := range len(text) {
		if _, err := journal.ParseCursor(text[:size]); err == nil {
			t.Errorf("%q of %q was accepted", text[:size], text)
		}
	}
}

func TestEntriesBelongToTheirShards(t *testing.T) {
	f := newFixture(t)
	f.Provide("j", 10_000)
	for shard := range store.ShardCount {
		f.add(shard, []byte{byte(shard)})
	}
	var seen store.Shards
	for name, body := range f.Stored() {
		seen |= store.ShardOf([]byte(name))
		if store.ShardOf([]byte(name)) != 1<<body[0] {
			t.Errorf("%s is not in shard %d", name, body[0])
		}
	}
	if seen != store.AllShards {
		t.Errorf("stored entries of shards %b", seen)
	}
}

func TestAJournalMadeAgainInOneTransactionHasAGap(t *testing.T) {
	f := newFixture(t)
	f.resize(1000)
	_, cursor := f.page(journal.Now, 1)
	f.add(0, []byte("lost"))
	f.Resize(f.tx, "j", 0)
	f.Resize(f.tx, "j", 1000)
	f.resize(2000)
	if p, _ := f.page(cursor, 1); !p.Gap {
		t.Error("an entry was dropped with no gap")
	}
}
