package query

import (
	"bytes"
	"slices"
	"strings"

	"gridis/store"
)

// giveIndexes gives k its indexes, taking what it can from old, and returns those left over.
func (r *Registry) giveIndexes(tx *store.Tx, k *Keyset, old []*index) (unused []*index) {
	unused = slices.Clone(old)
	wanted := [][]string{nil}
	for _, attribute := range k.Indexes {
		wanted = append(wanted, []string{attribute})
	}
	for _, attributes := range append(wanted, k.Compounds...) {
		x := &index{pattern: k.Pattern, name: []byte(strings.Join(attributes, ","))}
		for _, attribute := range attributes {
			x.attributes = append(x.attributes, []byte(attribute))
		}
		at := slices.IndexFunc(unused, func(old *index) bool {
			return slices.EqualFunc(old.attributes, x.attributes, bytes.Equal) && old.pattern.String() == k.Pattern.String()
		})
		if at >= 0 {
			k.indexes = append(k.indexes, unused[at])
			unused = slices.Delete(unused, at, at+1)
			continue
		}
		for part := range tx.DBSlices() {
			x.shelfIn(part).building = true
			x.unbuilt.Or(1 << part.Shard)
		}
		r.unbuilt.Or(x.unbuilt.Load())
		k.indexes = append(k.indexes, x)
	}
	return unused
}

// buildIfSmall does the first millisecond or two of building at once, which for a little data is all of it.
func (r *Registry) buildIfSmall(tx *store.Tx) {
	work := 0
	for shard := range r.Unbuilt().All() {
		for more := true; more; {
			if work > 4*stepWork {
				return
			}
			var done int
			done, more = r.build(tx, shard)
			work += done
		}
	}
}

// Unbuilt is the shards for which BuildSome has work.
func (r *Registry) Unbuilt() store.Shards { return store.Shards(r.unbuilt.Load()) }

// BuildSome indexes some of a locked shard's entries, and reports whether there are more that there is room for.
func (r *Registry) BuildSome(tx *store.Tx, shard int) (more bool) {
	_, more = r.build(tx, shard)
	return more
}

func (r *Registry) build(tx *store.Tx, shard int) (work int, more bool) {
	var waiting map[*index]bool // for room
	for part := range tx.DBSlices() {
		if part.Shard != shard {
			continue
		}
		for x, sh := range shelvesOf(part) {
			switch {
			case !sh.building:
			case sh.lacks == 0 || observerOf(tx).hasRoom(sh.lacks):
				return observerOf(tx).build(part, x, sh), true
			case waiting == nil:
				waiting = map[*index]bool{x: true}
			default:
				waiting[x] = true
			}
		}
	}
	for _, k := range r.All() {
		for _, x := range k.indexes {
			if !waiting[x] {
				x.unbuilt.And(^(1 << shard))
			}
		}
	}
	if waiting == nil {
		r.unbuilt.And(^(1 << shard))
	}
	return 0, false
}

func (o *observer) build(part store.DBSlice, x *index, sh *shelf) (work int) {
	const batch, insertWork = 32, 8
	sh.lacks = 0
	for o.view.Work = 0; sh.building && sh.lacks == 0 && o.view.Work < stepWork; {
		next := part.Stored(sh.position, batch, func(e *store.Entry) {
			if sh.lacks > 0 || !o.view.Show(x.pattern, e) {
				return
			}
			o.buffer = o.appendRanksIn(o.buffer[:0], x)
			o.view.Work += insertWork + len(o.buffer)/2
			if needed := itemBytes(e.Key(), o.buffer); o.mayIndex(needed) {
				o.item = sh.move(o.item, e.Key(), nil, o.buffer)
			} else {
				sh.lacks = needed
			}
		})
		if sh.lacks == 0 {
			sh.position, sh.building = next, next != 0
		}
	}
	work = o.view.Work
	o.pace()
	return work
}

// IndexStatus describes an index over the shards that a transaction holds, in every database.
type IndexStatus struct {
	Attribute string
	Ready     bool
	// Progress is how much of the build is done, from 0 to 1.
	Progress float64
	Items    int
	Bytes    int64
}

// Merge adds the status of the same index in other shards.
func (s *IndexStatus) Merge(other IndexStatus) {
	s.Ready, s.Progress = s.Ready && other.Ready, min(s.Progress, other.Progress)
	s.Items, s.Bytes = s.Items+other.Items, s.Bytes+other.Bytes
}

// Status describes each of the keyset's indexes.
func (k *Keyset) Status(tx *store.Tx) (statuses []IndexStatus) {
	for _, x := range k.indexes[1:] {
		observerOf(tx).updateIndexes()
		status := IndexStatus{Attribute: string(x.name), Ready: x.ready()}
		var keys, keysLeft float64
		for part := range tx.DBSlices() {
			keys += float64(part.Len())
			if sh := shelvesOf(part)[x]; sh != nil {
				status.Items += sh.Len()
				status.Bytes += sh.Bytes()
				if sh.building {
					keysLeft += float64(part.Len()) * (1 - float64(sh.position)/(1<<32))
				}
			}
		}
		status.Progress = 1 - keysLeft/max(keys, 1)
		statuses = append(statuses, status)
	}
	return statuses
}

func (x *index) ready() bool { return x.unbuilt.Load() == 0 && !x.dropped.Load() }
