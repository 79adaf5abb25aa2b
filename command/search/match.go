package search

import (
	"bytes"
	"slices"
	"strconv"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/schema"
	"gridis/store"
)

// match is what a request wants of a document. All but its key goes as the Description of a query.Row.
type match struct {
	Key    []byte
	Fields attribute.Map
	Inputs []byte // packed
	Score  float64
	// SortKey is # and a number, or $ and text. It is nil if there is none, as is Payload.
	SortKey, Payload []byte
}

var matchFormat wire.Format[match] = func(c *wire.Coder, m *match) {
	wire.Bytes(c, &m.Fields)
	wire.Bytes(c, &m.Inputs)
	wire.Float(c, &m.Score)
	wire.Bytes(c, &m.SortKey)
	wire.Bytes(c, &m.Payload)
}

func matchesOf(c *command.Call, rows []query.Row) (matches []match, err error) {
	matches = store.Grow(c.Tx, matches, len(rows))[:len(rows)]
	for i := 0; i < len(rows) && err == nil; i++ {
		matches[i], err = matchFormat.Decode(rows[i].Description)
		matches[i].Key = rows[i].Key
		c.Tx.Work(1)
	}
	return matches, err
}

// A loader reads one field of a match.
type loader func(*attribute.View) (text []byte, found bool)

func (r *request) loader(name []byte) (loader, error) {
	if n := r.distance(name); n != nil {
		return distanceLoader(n), nil
	}
	if r.namesNothing(name) {
		return func(*attribute.View) ([]byte, bool) { return nil, false }, nil
	}
	f, err := r.search.Keyset.Schema.Property(name)
	if r.Dialect >= 3 {
		return f.Source.Every, err
	}
	return f.Source.First, err
}

// namesNothing reports whether no document can have a value of some name. As in Redis, a path must begin with $.
func (r *request) namesNothing(name []byte) bool {
	s := r.search.Keyset.Schema
	return s.Kind() == store.JSON && s.Field(name) == nil && string(name) != keyProperty && !bytes.HasPrefix(name, []byte("$"))
}

func distanceLoader(n *example.Near) loader {
	return func(v *attribute.View) ([]byte, bool) {
		const digits = 12
		distance, found := n.Distance(v)
		return strconv.AppendFloat(nil, distance, 'g', digits, 64), found
	}
}

// describer returns the function that encodes each match.
func (r *request) describer(c *command.Call, sortedBy query.SortKey) (func(*attribute.View) []byte, error) {
	s, loads := r.search, r.Loads
	if r.LoadAll && s.Keyset.Schema.Kind() == store.JSON && !r.loads([]byte("$")) {
		loads = append(slices.Clip(loads), load{[]byte("$"), []byte("$")})
	}
	loaders := make([]loader, len(loads))
	for i, l := range loads {
		var err error
		if loaders[i], err = r.loader(l.Name); err != nil {
			return nil, err
		}
	}
	packInputs, err := r.inputPacker(c)
	if err != nil {
		return nil, err
	}
	var m match
	return func(v *attribute.View) []byte {
		m = match{Fields: m.Fields[:0], Inputs: m.Inputs[:0]}
		defer c.Tx.Repay(c.Tx.Borrowed()) // the row is counted once it has been made
		add := func(name, text []byte) {
			c.Tx.Borrow(2 * (len(name) + len(text)))
			m.Fields = m.Fields.Add(name, text)
		}
		for i, l := range loads {
			if text, found := loaders[i](v); found {
				add(l.As, text)
			}
		}
		if r.LoadAll && v.Kind() == store.Hash {
			for name, text := range v.All() {
				if !r.loads(name) {
					add(name, text)
				}
			}
		}
		m.Inputs = packInputs(m.Inputs, v)
		r.addExtras(&m, v, sortedBy)
		return matchFormat.Encode(m)
	}, nil
}

func (r *request) addExtras(m *match, v *attribute.View, sortedBy query.SortKey) {
	if r.Scores {
		m.Score = r.search.ScoreOf(v)
	}
	if source := r.search.Keyset.Schema.Rule.PayloadSource; r.Payloads && source != nil {
		if text, found := source.First(v); found {
			m.Payload = append([]byte{}, text...)
		}
	}
	if r.SortKeys || r.parsed.KNN != nil { // whose matches are sorted again
		sortedBy.By.Any(v, func(text []byte) bool {
			if schema.Number(text) != nil {
				m.SortKey = []byte("#")
			}
			m.SortKey = append(m.SortKey, text...)
			return true
		})
	}
}
