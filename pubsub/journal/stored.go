package journal

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"gridis/pubsub/event"
	"gridis/store"
	"gridis/store/codec"
)

// Sort is that of the Set's definitions:
//
//	{tag}name#id   an entry of the tag's shard; never undefined, since the limit drops it again
//	{tag}name<id   the floor of that shard's lane, in a snapshot
const Sort = "journal"

const (
	entryMark = "#"
	floorMark = "<"
)

func recordName(name, mark string, id event.ID) string {
	var digits [16]byte
	return store.Tag(id.Shard()) + name + mark + string(strconv.AppendInt(digits[:0], int64(id), 36))
}

// Restore implements store.Definitions. It passes over entries that it has had already.
func (s *Set) Restore(_ *store.Tx, name string, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.apply(name, value)
}

func (s *Set) apply(record string, value []byte) error {
	mark := strings.LastIndexAny(record, entryMark+floorMark)
	if mark < 0 {
		return codec.ErrCorrupt
	}
	_, name, tagged := strings.Cut(record[:mark], "}")
	n, err := strconv.ParseUint(record[mark+1:], 36, 63)
	if !tagged || err != nil {
		return codec.ErrCorrupt
	}
	id := event.ID(n)
	s.IDs.Passed(id)
	s.change(name, func(j *journal) {
		if !j.provided && int64(id) < j.origin {
			return // it is from an earlier journal of this name
		}
		l := &j.lanes[id.Shard()]
		if record[mark] == entryMark[0] {
			j.append(Entry{id, value})
		} else if id > l.last {
			j.restart(id.Shard(), id)
		}
	})
	return nil
}

// Wipe is store.Sort.Wipe.
func (s *Set) Wipe(tx *store.Tx) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = nil
	for name := range s.journals {
		s.change(name, func(j *journal) {
			for i := range tx.Locked().All() {
				j.restart(i, 0)
			}
		})
	}
}

// Stored implements store.Definitions.
func (s *Set) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var frozen iter.Seq2[string, []byte]
		s.store.Settled(func() { frozen = s.Frozen(store.AllShards) })
		frozen(yield)
	}
}

// Frozen is store.Sort.Frozen. The result can be gone through only once.
func (s *Set) Frozen(store.Shards) iter.Seq2[string, []byte] {
	copies := s.copies()
	return func(yield func(string, []byte) bool) {
		for name, j := range copies {
			if !j.drain(name, yield) {
				return
			}
		}
	}
}

func (s *Set) copies() map[string]*journal {
	s.mu.Lock()
	defer s.mu.Unlock()
	copies := make(map[string]*journal, len(s.journals))
	for name, j := range s.journals {
		copies[name] = new(*j)
		for i := range j.lanes {
			copies[name].lanes[i].rest = slices.Clone(j.lanes[i].rest)
		}
	}
	return copies
}

// drain yields entries in order of ID, so that a journal with a lower limit keeps the latest.
func (j *journal) drain(name string, yield func(string, []byte) bool) bool {
	for i := range j.lanes {
		if floor := j.lanes[i].floor; floor != 0 && !yield(recordName(name, floorMark, floor), []byte(floorMark)) {
			return false
		}
	}
	for {
		first := earliest(func(i int) *run { return &j.lanes[i].run })
		if first < 0 {
			return true
		}
		if e := j.lanes[first].take(); !yield(recordName(name, entryMark, e.ID), e.Body) {
			return false
		}
	}
}
