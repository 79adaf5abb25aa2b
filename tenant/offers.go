package tenant

import (
	"cmp"
	"maps"
	"slices"

	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/value"
	"gridis/store"
	"gridis/tenant/fence"
)

// This file serves the blocked Takers.

// An offer is some writes, and the next in a line that is to try them.
type offer struct {
	writes
	line *line
	// tried is the number of the last that has had its turn, which is still in line if last.line is set.
	tried uint64
	last  *Taker
}

// serve offers what has been written in the locked shards to a database's takers, oldest first.
func (ts *Takers) serve(tx *Tx, db int) {
	offers := ts.offers(tx, db)
	for {
		// A key that has been taken is offered no further.
		tx.RequireLeader = 0
		for _, o := range offers {
			for len(o.keys) > 0 && !tx.isOnOffer(db, o.keys[0]) {
				o.keys = o.keys[1:]
			}
		}
		t := ts.nextInLine(&offers)
		if t == nil {
			return
		}
		if t.waiter.takeTurn(tx, db, tx.Led().Covers(t.waiter.RequireLeader)) {
			ts.mu.Lock()
			ts.leaveLine(t)
			ts.mu.Unlock()
		}
	}
}

func (tx *Tx) isOnOffer(db int, key []byte) bool {
	return tx.Holds(db, key) && !tx.tenant.Keysets.Hides(tx.Tx, db, key) && !tx.tenant.Fences.Holds(fence.Reservation, key)
}

// nextInLine gives the oldest taker that has an offer its writes, and drops the offers that are spent.
func (ts *Takers) nextInLine(offers *[]*offer) (oldest *Taker) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	var chosen *offer
	*offers = slices.DeleteFunc(*offers, func(o *offer) bool {
		t := o.next()
		if t != nil && (oldest == nil || t.number < oldest.number) {
			oldest, chosen = t, o
		}
		return t == nil
	})
	if oldest != nil {
		oldest.writes, chosen.tried, chosen.last = chosen.writes, oldest.number, oldest
	}
	return oldest
}

func (o *offer) next() *Taker {
	if len(o.keys) == 0 && o.swapped == 0 {
		return nil
	}
	place := o.line.takers.Front()
	if o.last != nil && o.last.line != nil {
		place = o.last.place
	}
	for ; place != nil; place = place.Next() {
		if t := place.Value.(*Taker); t.number > o.tried {
			return t
		}
	}
	return nil
}

func (ts *Takers) offers(tx *Tx, db int) (offers []*offer) {
	tx.RequireLeader = 0
	defer tx.Commit() // a lookup may have expired a key
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, f := range ts.families {
		if f.db == db {
			offers = slices.AppendSeq(offers, maps.Values(f.offers(tx.Tx)))
		}
	}
	return offers
}

func (f *family) offers(tx *store.Tx) map[*line]*offer {
	written, offers := f.take(tx.Locked()), map[*line]*offer{}
	if written.swapped != 0 {
		for _, l := range f.lines {
			offers[l] = &offer{writes: written, line: l}
		}
		return offers
	}
	var view attribute.View
	for _, key := range written.keys {
		add := func(q example.Equality) {
			if l := f.lines[q]; l != nil {
				offers[l] = cmp.Or(offers[l], &offer{line: l})
				offers[l].keys = append(offers[l].keys, key)
			}
		}
		if !view.Show(f.pattern, new(tx.Peek(f.db, key))) {
			continue
		}
		add(example.Equality{})
		for name := range f.attributes {
			view.Any(attribute.Scope{}, []byte(name), func(text []byte) bool {
				add(example.Equality{Attribute: name, Rank: string(value.AppendRank(nil, text))})
				return false
			})
		}
	}
	return offers
}
