package event

import (
	"fmt"
	"strings"

	"gridis/command"
	"gridis/pubsub"
	"gridis/pubsub/journal"
	"gridis/store"
	"gridis/tenant"
)

const pageEntries = 256

// A place is how far a reader has come in a journal.
type place struct {
	Journal string
	Cursor  journal.Cursor
}

// isEverywhere reports whether every member has all of the journal.
func (p place) isEverywhere(c *command.Call) bool {
	_, complete := c.Instance.Cluster.Journals(c.Tenant, p.Journal)
	return complete
}

func (p place) set(c *command.Call) *journal.Set {
	set, _ := c.Instance.Cluster.Journals(c.Tenant, p.Journal)
	return set
}

func (p place) nextPage(c *command.Call) (journal.Page, error) {
	if p.isEverywhere(c) {
		defer func() { c.Shows(p.set(c).Latest()) }()
		return p.page(c, store.AllShards)
	}
	parts, err := readLanes.Gather(c, p, store.AllShards)
	if err != nil {
		return journal.Page{}, err
	}
	for _, other := range parts[1:] {
		parts[0].Merge(other)
	}
	return parts[0], nil
}

func (p place) page(c *command.Call, shards store.Shards) (journal.Page, error) {
	page, exists := p.set(c).Page(c.Tx, p.Journal, p.Cursor, shards, pageEntries)
	if !exists {
		keyset := strings.TrimPrefix(p.Journal, pubsub.MapPrefix)
		return page, fmt.Errorf("keyset '%s' has no journal: give it one with KEYSET.ALTER %[1]s JOURNAL size", keyset)
	}
	return page, nil
}

func (p place) watch(c *command.Call, shards store.Shards, wake func()) (stop func()) {
	return p.set(c).Watch(p.Journal, p.Cursor, shards, wake)
}

// readLanes reads a page at a leader. It locks the shards, so that the leadership is confirmed as for any read.
var readLanes = command.NewPart("events.page", placeFormat, pageFormat, func(c *command.Call, p place, shards store.Shards) (page journal.Page, err error) {
	err = c.Locked(shards, func() (err error) {
		page, err = p.page(c, shards)
		return err
	})
	return page, err
})

// readersLine wakes a blocked reader once one of the shards' lanes has an entry after its place.
var readersLine = command.NewLine("events.wait", placeFormat, func(c *command.Call, p place, shards store.Shards) (tenant.Proxy, error) {
	return tenant.Proxy{Watch: func(wake func()) (stop func()) { return p.watch(c, shards, wake) }}, nil
})
