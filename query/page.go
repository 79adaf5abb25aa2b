package query

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"gridis/query/value"
	"gridis/store"
	"gridis/store/codec"
)

// ErrCursor refuses a cursor that this search cannot have given.
var ErrCursor = errors.New("invalid cursor: it must come from the same keyset, example and SORTBY")

// Cursor is all that is known of a search between pages: its plan and a position.
// The zero Cursor both starts and ends a search.
type Cursor struct {
	// Shard is the one that a search without an Order has come to.
	Shard int

	begun  bool
	method Method
	index  []byte
	hash   uint32 // in a scan, or in a union the leg
	item   []byte // with an Order the last one given, and otherwise the next to test
}

// Begin gives the zero Cursor its plan, which all pages keep.
func (s *Search) Begin(c Cursor, leaders Sampler) (Cursor, error) {
	s.repeatable = true
	if c.begun {
		return c, nil
	}
	p, err := s.PlanAll(leaders)
	if err != nil {
		return c, err
	}
	return Cursor{begun: true, method: p.Method, index: p.Index()}, nil
}

// Ended reports whether a cursor that a page has given is the end of the search.
func (c Cursor) Ended() bool { return !c.begun }

// Page returns up to Limit rows from a cursor that has begun.
//
// Without an Order, shards are read in turn, and the page ends early at one that is
// not among shards. With it, every shard has a say in every page: if there are
// others, Merge their rows and ask After for the cursor.
func (s *Search) Page(c Cursor, shards store.Shards) (rows []Row, next Cursor, err error) {
	s.repeatable = true
	p, err := s.resume(c)
	switch {
	case err != nil:
		return nil, Cursor{}, err
	case !s.sorted():
		return s.pageByShard(p, c, shards)
	}
	window := value.Everything
	if len(c.item) > 0 {
		window = beyond(window, slices.Clip(c.item), s.descending())
	}
	p.Shards &= shards
	rows, err = s.find(p, window)
	return rows, s.After(c, rows), err
}

// After is the cursor that follows a sorted page.
func (s *Search) After(c Cursor, rows []Row) Cursor {
	if len(rows) < s.Limit {
		return Cursor{}
	}
	c.item = rows[len(rows)-1].Item
	return c
}

func (s *Search) pageByShard(p *Plan, c Cursor, shards store.Shards) (rows []Row, next Cursor, err error) {
	w := s.newWalk(p, func() { rows = store.Append(s.Tx, rows, s.row(s.view.Key())) })
	w.room = s.Limit
	for shard := range (p.Shards >> c.Shard << c.Shard).All() {
		w.start(shard)
		if shard == c.Shard {
			w.resume(c.hash, c.item)
		}
		for !w.done {
			if w.room <= 0 || !shards.Covers(1<<shard) {
				c.Shard, c.hash, c.item = shard, w.hash|uint32(w.leg), w.window.Low
				return rows, c, nil
			}
			if err := w.step(); err != nil {
				return nil, Cursor{}, err
			}
		}
	}
	return rows, Cursor{}, nil
}

func (s *Search) resume(c Cursor) (*Plan, error) {
	p := s.planByKey(store.AllShards)
	switch c.method {
	case Scan:
		s.scan(p)
	case Lookup:
		if p.Method != Lookup {
			return nil, ErrCursor
		}
	case Union:
		if !s.unite(p) || !bytes.Equal(p.Index(), c.index) || int(c.hash) >= len(p.legs) {
			return nil, ErrIndexGone
		}
	default:
		candidates := s.candidates(s.Example)
		at := slices.IndexFunc(candidates, func(leg candidate) bool { return bytes.Equal(leg.index.name, c.index) })
		if at < 0 {
			return nil, ErrIndexGone
		}
		if c.method == InOrder && !candidates[at].ordered {
			return nil, ErrCursor
		}
		s.use(p, c.method, candidates[at])
	}
	return p, nil
}

// FormatCursor writes a cursor as clients see it.
func (s *Search) FormatCursor(c Cursor) []byte {
	if !c.begun {
		return []byte("0")
	}
	record := codec.Record(nil).Int(int64(c.method)).Int(int64(c.Shard)).Int(int64(c.hash)).Bytes(c.index).Bytes(c.item)
	return base64.RawURLEncoding.AppendEncode(nil, binary.BigEndian.AppendUint32(record, s.seal(record)))
}

// ParseCursor reads what FormatCursor wrote.
func (s *Search) ParseCursor(text []byte) (Cursor, error) {
	if string(text) == "0" {
		return Cursor{}, nil
	}
	sealed, err := base64.RawURLEncoding.AppendDecode(nil, text)
	size := len(sealed) - crc32.Size
	if err != nil || size < 0 || binary.BigEndian.Uint32(sealed[size:]) != s.seal(sealed[:size]) {
		return Cursor{}, ErrCursor
	}
	r := codec.Read(sealed[:size])
	c := Cursor{begun: true, method: Method(r.Int()), Shard: int(r.Int()), hash: uint32(r.Int()), index: r.Bytes(), item: r.Bytes()}
	if r.Err() != nil || c.method > Union || uint(c.Shard) >= store.ShardCount {
		return Cursor{}, ErrCursor
	}
	return c, nil
}

// seal ties a cursor to what gives its position a meaning. The example is left
// out, because a client may spell the same one differently each time.
func (s *Search) seal(record []byte) uint32 {
	r := codec.Record(nil).Text(s.Keyset.Pattern.String())
	for _, key := range s.Order {
		r = r.Bytes(key.Attribute).Bool(key.Descending)
	}
	return crc32.ChecksumIEEE(r.Bytes(record))
}
