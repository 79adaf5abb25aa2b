package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"gridis/store"
	"gridis/store/hash"
	"gridis/store/list"
	"gridis/store/pack"
	"gridis/store/replay"
	"gridis/store/set"
	"gridis/store/stream"
	"gridis/store/zset"
)

func inTx(s *store.Store, work func(tx *store.Tx)) {
	tx := s.NewTx(replay.Pacer{})
	_ = tx.Replay(store.AllShards, func() error {
		work(tx)
		return nil
	})
}

func exportAll(s *store.Store) []byte { return exportWhile(s, false, func() {}) }

// exportWhile makes a file, and calls meanwhile between its steps.
func exportWhile(s *store.Store, valkey bool, meanwhile func()) []byte {
	x := &Exporter{Valkey: valkey, Hold: func(int) bool { return true }}
	var view *store.View
	inTx(s, func(tx *store.Tx) { view = tx.NewView(store.AllShards, replay.Pacer{}, x) })
	file := (&Head{TimedHashes: true, Valkey: valkey}).Encode()
	for done := false; !done; {
		meanwhile()
		done = view.Step()
		for section, found := x.Take(done); found; section, found = x.Take(done) {
			file = append(file, section.Bytes...)
		}
	}
	var sum Checksum
	sum.Add(file)
	return append(file, sum.End()...)
}

const testDatabases = 3

// contentsOf describes each entry in a way that does not depend on its form in memory.
func contentsOf(s *store.Store) map[string]string {
	contents := map[string]string{}
	inTx(s, func(tx *store.Tx) {
		for shard := range store.ShardCount {
			tx.Walk(shard, 0, 1<<30, func(e *store.Entry) {
				var sum uint64 // of the elements' checksums, in any order
				replay.Whole(e, func(c *store.Change) {
					sum += checksum(uint64(c.N)+uint64(c.Op), append(bytes.Clone(c.Field), c.Value...))
				})
				contents[fmt.Sprint(e.DB(), string(e.Key()))] = fmt.Sprint(e.Kind(), sum)
			})
		}
	})
	return contents
}

// grow adds to a key, whose name decides its type.
func grow(tx *store.Tx, random *rand.Rand, elements int) {
	db, name := random.IntN(testDatabases), random.IntN(300)
	for range elements {
		e := tx.Peek(db, fmt.Append(nil, name))
		word := fmt.Append(nil, random.Int(), strings.Repeat(".", random.IntN(60)))
		switch name % 6 {
		case 0:
			e.Patch(len(e.Bytes()), word)
		case 1:
			(&list.List{Entry: e}).Push(list.Head, word)
		case 2:
			(&set.Set{Entry: e}).Add(word)
		case 3:
			(&zset.SortedSet{Entry: e}).Put(zset.Element{Member: word, Score: random.Float64()})
		case 4:
			(&hash.Hash{Entry: e}).Put(pack.Pair{Field: word, Value: word, Deadline: int64(random.IntN(2)) * (1<<45 + random.Int64N(1000))})
		case 5:
			s := stream.Stream{Entry: e}
			next, _ := s.State().LastID.Next()
			_ = s.Append(next, [][]byte{word, word})
		}
	}
}

func TestAFileHasTheKeysAsTheyWereWhenItBegan(t *testing.T) {
	for seed := range uint64(8) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newStore(t)
		inTx(s, func(tx *store.Tx) {
			for i := range 600 {
				grow(tx, random, 1+2500*(i/580))
			}
		})
		want := contentsOf(s)
		file := exportWhile(s, seed%2 == 1, func() {
			inTx(s, func(tx *store.Tx) {
				undone := tx.Savepoint()
				for range random.IntN(1 + int(seed)) {
					switch luck := random.IntN(200); {
					case luck == 0:
						tx.Flush(random.IntN(testDatabases))
					case luck == 1:
						tx.Swap(0, 1)
					case luck < 40:
						e := tx.Peek(random.IntN(testDatabases), fmt.Append(nil, random.IntN(300)))
						e.Delete()
					default:
						grow(tx, random, 1)
					}
				}
				if random.IntN(4) == 0 {
					tx.Rollback(undone)
				} else {
					tx.Release()
				}
			})
		})
		loaded := newStore(t)
		importer := Importer{Store: loaded, Databases: testDatabases}
		if err := importer.ReadAll(iotest.HalfReader(bytes.NewReader(file))); err != nil || !maps.Equal(contentsOf(loaded), want) {
			t.Errorf("seed %d: the file has %d keys, which are not the %d of the start: %v", seed, importer.Keys, len(want), err)
		}
		inTx(s, func(tx *store.Tx) {
			for db := range testDatabases {
				tx.Flush(db)
			}
			if used := tx.Usage().Used; used != 0 {
				t.Errorf("seed %d: %d bytes are still held", seed, used)
			}
		})
	}
}

func TestAStreamThatIsCutOrTooLargeIsRefused(t *testing.T) {
	s := newStore(t)
	inTx(s, func(tx *store.Tx) {
		e := tx.Peek(0, []byte("key"))
		e.Put(make([]byte, 1<<20), 0)
	})
	file, errFull := exportAll(s), errors.New("full")
	read := func(file []byte, fit func(int) error) error {
		return (&Importer{Store: newStore(t), Databases: 1, Fit: fit}).ReadAll(bytes.NewReader(file))
	}
	for _, damaged := range [][]byte{file[:len(file)/2], file[:len(file)-1], append(bytes.Clone(file), 0)} {
		if err := read(damaged, nil); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%d of %d bytes gave %v", len(damaged), len(file), err)
		}
	}
	if err := read(file, func(int) error { return errFull }); !errors.Is(err, errFull) {
		t.Errorf("a value with no room gave %v", err)
	}
}

func TestAnExporterThatIsRefusedRoomKeepsNothing(t *testing.T) {
	s := newStore(t)
	x := &Exporter{Hold: func(int) bool { return false }}
	inTx(s, func(tx *store.Tx) {
		e := tx.Peek(0, []byte("key"))
		e.Put(make([]byte, 1<<20), 0)
		for done := false; !done; {
			done = x.Part(0, &e)
		}
	})
	if section, found := x.Take(true); found || !x.Dropped() {
		t.Errorf("it has kept %d bytes, and Dropped is %v", len(section.Bytes), x.Dropped())
	}
}

func TestADumpBorrowsTheMemoryOfPendingMessages(t *testing.T) {
	inTx(newStore(t), func(tx *store.Tx) {
		s, name := stream.Stream{Entry: tx.Peek(0, []byte("key"))}, []byte("name")
		s.PutGroup(stream.Group{Name: name})
		s.PutConsumer(name, stream.Consumer{Name: name})
		for i := range uint64(1000) {
			s.PutPending(name, stream.Pending{ID: stream.ID{Time: i + 1}, Consumer: name})
		}
		if payload := Dump(&s.Entry); tx.Borrowed() < len(payload) {
			t.Errorf("a payload of %d bytes has borrowed %d", len(payload), tx.Borrowed())
		}
	})
}
