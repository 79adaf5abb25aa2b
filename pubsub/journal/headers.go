package journal

import (
	"iter"
	"maps"

	"gridis/pubsub/event"
	"gridis/store"
	"gridis/store/codec"
)

// HeaderSort is that of each journal's limit and origin, which hold for all its lanes.
const HeaderSort = "journal-header"

// Headers is the definitions of HeaderSort.
func (s *Set) Headers() store.Definitions { return headers{s} }

type headers struct{ set *Set }

func header(limit int, origin int64) []byte { return codec.Record(nil).Int(int64(limit)).Int(origin) }

func (h headers) Restore(_ *store.Tx, name string, value []byte) error {
	h.set.mu.Lock()
	defer h.set.mu.Unlock()
	return h.set.applyHeader(name, value)
}

func (h headers) Stored() iter.Seq2[string, []byte] {
	h.set.mu.Lock()
	defer h.set.mu.Unlock()
	stored := map[string][]byte{}
	for name, j := range h.set.journals {
		if !j.provided {
			stored[name] = header(j.limit, j.origin)
		}
	}
	return maps.All(stored)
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
	if j := s.journals[name]; j != nil && j.origin != origin {
		s.drop(name)
	}
	s.IDs.Passed(event.ID(origin))
	s.resize(name, limit, origin)
	return nil
}
