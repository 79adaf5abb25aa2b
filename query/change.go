package query

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"

	"gridis/store"
)

// EachKey gives visit the key of each match, between transactions, and stops at
// its first error. No key comes twice, whatever visit or anyone else writes. By then
// the entry may have changed, so visit locks it and asks Matches again.
func (s *Search) EachKey(shards store.Shards, visit func(key []byte) error) error {
	var keys [][]byte
	visitAll := func() error {
		for _, key := range keys {
			if err := visit(key); err != nil {
				return err
			}
			s.Tx.Borrow(-len(key))
		}
		keys = keys[:0]
		return nil
	}
	p, err := s.Plan(shards)
	if err != nil {
		return err
	}
	w := s.newWalk(p, func() {
		s.Tx.Borrow(len(s.view.Key()))
		keys = store.Append(s.Tx, keys, bytes.Clone(s.view.Key()))
	})
	for shard := range p.Shards.All() {
		for w.start(shard); !w.done && err == nil; {
			// A write can move an entry along an index, so that is read to its end first.
			if err = w.step(); err == ErrIndexGone {
				w.plan, keys, err = new(Plan), nil, nil
				w.start(shard)
			} else if err == nil && w.plan.index == nil {
				err = visitAll()
			}
		}
		if err != nil {
			return err
		}
		slices.SortFunc(keys, bytes.Compare)
		keys = slices.CompactFunc(keys, bytes.Equal)
		err = visitAll()
	}
	return err
}

// Delete deletes the matches, a few to a transaction, and counts them.
func (s *Search) Delete(shards store.Shards) (deleted int, err error) {
	return planned(s, shards, func(p *Plan) (int, error) {
		var keys [][]byte
		w := s.newWalk(p, func() {
			const deleteWork = 16
			keys = append(keys, s.Tx.Keep(s.view.Key()))
			s.view.Work += deleteWork
		})
		w.stepLocked = func() error {
			err := w.advance()
			for _, key := range keys {
				if e := s.Tx.Peek(s.Tx.DB(), key); e.Delete() {
					deleted++
				}
			}
			keys = keys[:0]
			return err
		}
		err := w.finish(func() error { return nil })
		return deleted, err
	})
}

// Take deletes up to Limit matches in one transaction, and returns them with their attributes.
// It returns none only if it has found none.
func (s *Search) Take(shards store.Shards) (taken []Row, err error) {
	for len(taken) == 0 && err == nil {
		var found []Row
		if found, err = s.FindToTake(shards); len(found) == 0 {
			break
		}
		var holders store.Shards
		keys := make([][]byte, len(found))
		for i, row := range found {
			keys[i], holders = row.Key, holders|store.ShardOf(row.Key)
		}
		err = s.locked(holders, func() error {
			taken = s.TakeAmong(keys)
			return nil
		})
	}
	return taken, err
}

// FindToTake is Find from any shard on, so that takers seldom meet, and no shard's entries wait for ever.
func (s *Search) FindToTake(shards store.Shards) ([]Row, error) {
	s.firstShard = rand.IntN(store.ShardCount)
	return s.Find(shards)
}

// TakeAmong is Take with a choice of some keys, whose shards are locked.
func (s *Search) TakeAmong(keys [][]byte) (taken []Row) {
	if s.SortBy != nil {
		keys = s.sortedMatches(keys)
	}
	for i := 0; i < len(keys) && len(taken) < s.Limit; i++ {
		if e := s.Tx.Peek(s.Tx.DB(), keys[i]); s.Matches(&e) {
			row := Row{Item: s.appendItem(nil), Key: keys[i]}
			row.Attributes, _ = s.view.Copy(math.MaxInt)
			taken = append(taken, row)
			e.Delete()
		}
	}
	return taken
}

func (s *Search) sortedMatches(keys [][]byte) (sorted [][]byte) {
	var rows []Row
	for _, key := range keys {
		if e := s.Tx.Peek(s.Tx.DB(), key); s.Matches(&e) {
			rows = append(rows, Row{Item: s.appendItem(nil), Key: key})
		}
	}
	s.sort(rows)
	for _, row := range rows {
		sorted = append(sorted, row.Key)
	}
	return sorted
}
