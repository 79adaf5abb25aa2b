package hash

import (
	"gridis/store"
	"gridis/store/pack"
	"gridis/store/table"
)

// ExpireFields removes the fields that are due. It is for store.Options.ExpireElements.
func ExpireFields(e store.Entry) {
	h := Hash{e}
	for {
		due, next := h.takeDue(h.Tx().Now())
		for _, p := range due {
			h.removeAs(store.EventFieldExpired, p.Field)
			h.CountExpiredElement()
		}
		switch {
		case !h.Exists():
			return
		case next == table.Never:
			h.SetElementDeadline(0)
			return
		case next >= h.Tx().Now():
			h.SetElementDeadline(next)
			return
		}
	}
}

// takeDue returns copies of some pairs that are due, and a time before which no other is.
func (h *Hash) takeDue(now int64) (due []pack.Pair, next int64) {
	if d := h.dict(); d != nil {
		if d.Earliest() < now {
			due = d.TakeDue(now)
		}
		return due, d.Earliest()
	}
	next = table.Never
	for p := range h.All() {
		switch {
		case p.Deadline == 0:
		case p.Deadline < now:
			due = append(due, p.Clone())
		default:
			next = min(next, p.Deadline)
		}
	}
	return due, next
}
