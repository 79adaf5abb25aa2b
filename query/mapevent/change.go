package mapevent

import (
	"gridis/pubsub/event"
	"gridis/pubsub/journal"
	"gridis/query"
	"gridis/store"
	"gridis/store/codec"
)

// A change is what the events of one transition have in common. A journal keeps
// this rather than JSON, so that it can be matched against examples that come later.
type change struct {
	id            event.ID
	time          int64
	cause         query.Cause
	db            int
	key           []byte
	before, after query.State
}

// kindInQuery is the type of the event that a continuous query gets, or "" for none.
func (c *change) kindInQuery(matched, matches bool) string {
	switch {
	case c.cause.Clears():
		return c.cause.String()
	case matched && matches:
		return "updated"
	case matches:
		return "entered"
	case matched:
		return "left"
	}
	return ""
}

func (c *change) appendJSON(j event.JSON, suffix, kind string) event.JSON {
	j = j.Begin(c.id, suffix, c.time, kind).Member("key")
	if c.cause.Clears() {
		j = j.Raw("null")
	} else {
		j = j.Bytes(c.key)
	}
	j = appendState(j.Member("db").Int(int64(c.db)), "old", &c.before)
	j = appendState(j, "new", &c.after)
	if c.before.Truncated || c.after.Truncated {
		j = j.Member("truncated").Raw("true")
	}
	if kind == "left" {
		j = j.Member("cause").Text(c.cause.String())
	}
	switch c.cause {
	case query.Dropped:
		j = j.Member("keyset").Text("dropped")
	case query.Created:
		j = j.Member("keyset").Text("created")
	}
	return j.Raw("}")
}

func appendState(j event.JSON, member string, s *query.State) event.JSON {
	switch {
	case s.Truncated:
		return j
	case !s.Exists:
		return j.Member(member).Raw("null")
	}
	j, n := j.Member(member).Raw("{"), 0
	for name, text := range s.Attributes.All() {
		j, n = j.Comma(n).Bytes(name).Raw(":").Bytes(text), n+1
	}
	return j.Raw("}")
}

func (c *change) appendRecord(r codec.Record) codec.Record {
	r = r.Int(c.time).Int(int64(c.cause)).Int(int64(c.db)).Bytes(c.key)
	for _, s := range [...]*query.State{&c.before, &c.after} {
		r = r.Bool(s.Exists)
		if s.Exists {
			r = r.Int(int64(s.Kind)).Bool(s.Truncated).Bytes(s.Attributes)
		}
	}
	return r
}

// Clears reports whether an entry of a keyset's journal is about all its keys.
func Clears(e journal.Entry) bool {
	r := codec.Read(e.Body)
	r.Int() // the time
	return query.Cause(r.Int()).Clears()
}

func readChange(e journal.Entry) change {
	r := codec.Read(e.Body)
	c := change{id: e.ID, time: r.Int(), cause: query.Cause(r.Int()), db: int(r.Int()), key: r.Bytes()}
	for _, s := range [...]*query.State{&c.before, &c.after} {
		if s.Exists = r.Bool(); s.Exists {
			s.Kind, s.Truncated, s.Attributes = store.Kind(r.Int()), r.Bool(), r.Bytes()
		}
	}
	return c
}
