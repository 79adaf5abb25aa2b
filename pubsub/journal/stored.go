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
//	name           the limit and the origin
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

func header(limit int, origin int64) []byte { return codec.Record(nil).Int(int64(limit)).Int(origin) }

// Restore implements store.Definitions. It passes over entries that it has had already.
func (s *Set) Restore(_ *store.Tx, name string, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.apply(name, value)
}

func (s *Set) apply(record string, value []byte) error {
	mark := strings.LastIndexAny(record, entryMark+floorMark)
	if mark < 0 {
		return s.applyHeader(record, value)
	}
	_, name, tagged := strings.Cut(record[:mark], "}")
	n, err := strconv.ParseUint(record[mark+1:], 36, 63)
	if !tagged || err != nil {
		return codec.ErrCorrupt
	}
	id := event.ID(n)
	s.IDs.Passed(id)
	s.change(name, func(j *journal) {
		if l := &j.lanes[id.Shard()]; record[mark] == entryMark[0] {
			j.append(Entry{id, value})
		} else if id > l.last {
			for !l.empty() {
				j.bytes -= l.dropFirst()
			}
			l.floor, l.last = id, id
		}
	})
	return nil
}

func (s *Set) applyHeader(name string, value []byte) error {
	if len(value) == 0 {
		s.drop(name)
		return nil
	}
	r := codec.Read(value)
	limit, origin := int(r.Int()), r.Int()
	if r.Err() != nil || limit <= 0 {
		return codec.ErrCorrupt
	}
	s.IDs.Passed(event.ID(origin))
	s.resize(name, limit, origin)
	return nil
}

// Stored implements store.Definitions.
func (s *Set) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var copies map[string]*journal
		s.store.Settled(func() { copies = s.copies() })
		for name, j := range copies {
			if !j.provided && !yield(name, header(j.limit, j.origin)) || !j.drain(name, yield) {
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
