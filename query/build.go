package query

import (
	"gridis/store"
)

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
	const insertWork = 8
	batch := 32
	if x.vectors != nil {
		batch = 1
	}
	sh.lacks = 0
	for o.view.Work = 0; sh.building && sh.lacks == 0 && o.view.Work < stepWork; {
		next := part.Stored(sh.position, batch, func(e *store.Entry) {
			if sh.lacks > 0 || !o.view.Show(x.pattern, e) || !x.takes(&o.view, x.schema.Judge(&o.view)) {
				return
			}
			o.buffer = o.appendRanksIn(o.buffer[:0], x)
			needed, work := x.cost(e.Key(), o.buffer)
			o.view.Work += insertWork + 4*work
			if o.mayIndex(needed) {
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

func (x *index) ready() bool { return x.unbuilt.Load() == 0 && !x.dropped.Load() }
