package mapevent

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"gridis/pubsub"
	"gridis/pubsub/event"
	"gridis/pubsub/journal"
	"gridis/query"
	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/store"
)

// Channel is a keyset's own channel, or that of a continuous query on it.
type Channel struct {
	Keyset  string
	name    []byte
	example *example.Example // nil unless it is a query's
	schema  *schema.Schema   // by which the example was read
	suffix  string           // of its events' IDs
}

// ParseChannel reads a name that starts with pubsub.MapPrefix.
func ParseChannel(name []byte, keysets *query.Registry, rules example.Rules) (*Channel, error) {
	keyset, text, isQuery := bytes.Cut(name[len(pubsub.MapPrefix):], []byte(":"))
	if !isQuery {
		return &Channel{Keyset: string(keyset)}, nil
	}
	rules.Schema = keysets.SchemaOf(string(keyset))
	e, err := example.Parse(text, rules)
	switch {
	case err != nil:
		return nil, err
	case len(e.Has) > 0:
		return nil, errors.New("a continuous query cannot use $has or $parent, which depend on other entries")
	}
	return &Channel{string(keyset), bytes.Clone(name), e, rules.Schema, fmt.Sprintf("-%016x", xxh3.Hash(text))}, nil
}

// Reader makes a channel's events from its keyset's journal, for one viewer.
type Reader struct {
	channel *Channel
	pattern *pattern.Pattern
	viewer  event.Viewer
	tx      *store.Tx
	view    attribute.View
}

// Reader returns one that tells a transaction of the work and memory that matching takes.
func (ch *Channel) Reader(k *query.Keyset, viewer event.Viewer, tx *store.Tx) *Reader {
	return &Reader{channel: ch, pattern: k.Pattern, viewer: viewer, tx: tx}
}

// Append adds the entry's event, if it has one on this channel that the viewer may see.
func (r *Reader) Append(dst event.JSON, e journal.Entry) event.JSON {
	c := readChange(e)
	if !c.audience().Admits(r.viewer) {
		return dst
	}
	kind := c.cause.String()
	if r.channel.example != nil {
		kind = c.kindInQuery(r.matches(c.key, &c.before), r.matches(c.key, &c.after))
	}
	if kind == "" {
		return dst
	}
	return c.appendJSON(dst, r.channel.suffix, kind)
}

// matches takes an entry that was too large to keep for a match, so that no change to a view is hidden.
func (r *Reader) matches(key []byte, s *query.State) bool {
	if !s.Exists || s.Truncated {
		return s.Exists
	}
	defer r.tx.Repay(r.tx.Borrowed())
	matches := r.view.ShowCopy(r.tx, r.pattern, key, s.Kind, s.Attributes) && r.channel.example.Matches(&r.view)
	r.tx.Work(r.view.Work)
	r.view.Work = 0
	return matches
}
