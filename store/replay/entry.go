package replay

import (
	"gridis/store"
)

const (
	elementsPerStep = 512
	// A string is copied as if it had elements of this many bytes.
	stringElementBytes = 128
)

// entryCopy is the progress of one entry. Its deadline is copied last, since a partial copy may be no entry at all.
type entryCopy struct {
	copier store.Copier // nil until the first step
	// behind makes steps longer for an entry that changes faster than it is copied.
	behind, restarts int
}

// copySmall copies an entry unless it needs steps of its own.
func copySmall(e *store.Entry, scratch *store.Change, emit func(*store.Change)) bool {
	switch {
	case e.IsLarge():
		return false
	case e.Kind() == store.String:
		*scratch = store.Change{Op: store.OpPut, Kind: store.String, DB: e.DB(), Key: e.Key(), Value: e.Bytes()}
		emit(scratch)
		copyDeadline(e, emit)
	default:
		Whole(e, emit)
	}
	return true
}

// Whole makes the changes that build a copy of an entry that exists, all at once.
func Whole(e *store.Entry, emit func(*store.Change)) {
	var whole entryCopy
	for done := false; !done; {
		_, done = whole.step(*e, emit)
	}
}

func copyDeadline(e *store.Entry, emit func(*store.Change)) {
	if deadline := e.Deadline(); deadline != 0 {
		emit(&store.Change{Op: store.OpDeadline, DB: e.DB(), Key: e.Key(), N: deadline})
	}
}

func (ec *entryCopy) step(e store.Entry, emit func(*store.Change)) (copied int, done bool) {
	if ec.copier == nil {
		ec.copier = types[e.Kind()].newCopier()
	}
	var named store.Change
	done = ec.copier.Step(e, elementsPerStep<<min(ec.restarts, 20)+2*ec.behind, func(c store.Change) {
		named = c
		named.Kind, named.DB, named.Key = e.Kind(), e.DB(), e.Key()
		copied += 1 + len(c.Value)/stringElementBytes
		emit(&named)
	})
	ec.behind = 0
	if done {
		copyDeadline(&e, emit)
	}
	return copied, done
}

func (ec *entryCopy) follow(c *store.Change, emit func(*store.Change)) {
	if ec.copier == nil || c.Op == store.OpDeadline || c.Op == store.OpRenew {
		return
	}
	ec.behind += 1 + len(c.Value)/stringElementBytes
	if c.Op == store.OpUpdate || !ec.copier.Follow(*c, func(c store.Change) { emit(&c) }) {
		emit(&store.Change{Op: store.OpDelete, DB: c.DB, Key: c.Key})
		*ec = entryCopy{restarts: ec.restarts + 1}
	}
}

type stringCopier struct{ copied int }

func (cp *stringCopier) Step(e store.Entry, count int, emit func(store.Change)) bool {
	value := e.Bytes()
	if cp.copied == 0 {
		emit(store.Change{Op: store.OpPatch, N: int64(len(value))}) // makes room just once
	}
	part := value[cp.copied:min(cp.copied+count*stringElementBytes, len(value))]
	emit(store.Change{Op: store.OpPatch, N: int64(cp.copied), Value: part})
	cp.copied += len(part)
	return cp.copied == len(value)
}

func (*stringCopier) Follow(c store.Change, emit func(store.Change)) bool {
	emit(c)
	return true
}
