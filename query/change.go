package query

import (
	"bytes"
	"errors"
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
	s.repeatable = true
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
			} else if err == nil && w.plan.Method <= Lookup {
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

var errConstrainedMeanwhile = errors.New("the keyset has been given a constraint while its entries were being deleted: send the command again")

// Delete deletes the matches, and counts them. Unless the shards are locked, it does a few to a transaction, and so cannot keep a constraint.
func (s *Search) Delete(shards store.Shards) (deleted int, err error) {
	atomic := s.Tx.Locked().Covers(shards)
	s.repeatable = true
	return planned(s, shards, func(p *Plan) (int, error) {
		var keys [][]byte
		w := s.newWalk(p, func() {
			const deleteWork = 16
			keys = append(keys, s.Tx.Keep(s.view.Key()))
			s.view.Work += deleteWork
		})
		w.stepLocked = func() error {
			if !atomic && s.Registry.Constrains(s.Keyset.Pattern) {
				return errConstrainedMeanwhile
			}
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

// FindToTake is Find from any shard on, so that takers seldom meet, and no shard's entries wait for ever.
func (s *Search) FindToTake(shards store.Shards) ([]Row, error) {
	s.firstShard = rand.IntN(store.ShardCount)
	return s.Find(shards)
}

// TakeAmong deletes or claims up to Limit of some keys that match, whose shards are locked. It returns them with their attributes.
func (s *Search) TakeAmong(keys [][]byte) (taken []Row) {
	catchUp(s.Tx)
	if s.sorted() {
		keys = s.sortedMatches(keys)
	}
	for i := 0; i < len(keys) && len(taken) < s.Limit; i++ {
		if e := s.Tx.Peek(s.Tx.DB(), keys[i]); s.Matches(&e) {
			row := Row{Item: s.appendItem(nil), Key: keys[i]}
			row.Attributes, _ = s.view.Copy(math.MaxInt)
			if s.ClaimMillis == 0 {
				e.Delete()
			} else {
				row.Claim = s.Registry.claim(&e, s.ClaimMillis)
			}
			taken = append(taken, row)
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
