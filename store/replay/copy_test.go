package replay

import (
	"strconv"
	"testing"

	"gridis/store"
	"gridis/store/array"
	"gridis/store/json"
	"gridis/store/stream"
	"gridis/store/vectorset"
)

// A tenant that is dropped during a snapshot has its store closed, of which no change tells.
func TestACopyOutlivesItsStore(t *testing.T) {
	const elements = 4 * elementsPerStep
	word := []byte("word")
	for kind, add := range map[store.Kind]func(e store.Entry, i int){
		store.String: func(e store.Entry, i int) { e.Patch(i*stringElementBytes, word) },
		store.Array:  func(e store.Entry, i int) { (&array.Array{Entry: e}).Set(uint64(i), word) },
		store.Stream: func(e store.Entry, i int) {
			_ = (&stream.Stream{Entry: e}).Append(stream.ID{Time: uint64(i + 1)}, [][]byte{word, word})
		},
		store.JSON: func(e store.Entry, i int) {
			d := json.Document{Entry: e}
			if i == 0 {
				_ = d.Set(nil, json.Empty(json.Object))
			}
			_ = d.AddMember(nil, []byte(strconv.Itoa(i)), json.NewString(make([]byte, stringElementBytes)))
		},
		store.VectorSet: func(e store.Entry, i int) {
			element := vectorset.Element{Name: []byte(strconv.Itoa(i)), Embedding: vectorset.Embedding{Components: make([]byte, 4)}}
			(&vectorset.Set{Entry: e}).Put(vectorset.Config{M: vectorset.MinM, Dim: 1}, element, make([][]uint32, 1))
		},
	} {
		t.Run(kind.String(), func(t *testing.T) {
			s, key := store.New(store.Options{}), []byte("key")
			s.SetPacking(store.Packing{StreamChunkEntries: 100})
			tx, cp := s.NewTx(Pacer{}), NewCopy(s)
			locked := func(work func()) { _ = tx.Replay(store.AllShards, func() error { work(); return nil }) }
			step := func() (changes int, done bool) {
				locked(func() { done = cp.Step(tx, store.ShardOf(key).First(), func(*store.Change) { changes++ }) })
				return changes, done
			}
			locked(func() {
				for i := range elements {
					add(tx.Peek(0, key), i)
				}
			})
			step() // finds the entry
			if changes, done := step(); changes == 0 || done {
				t.Fatalf("the entry is not copied in part: %d changes, and done is %v", changes, done)
			}
			s.Close()
			if changes, done := step(); changes != 0 || !done {
				t.Errorf("the entry is gone, and yet there are %d changes, and done is %v", changes, done)
			}
		})
	}
}
