package query

import (
	"iter"

	"gridis/store"
)

// writeSet keeps a note on each of some entries that a transaction has touched,
// until it is drained. A rollback takes it back to what it was.
type writeSet[Note any] struct {
	lines []line[Note]
	byKey map[address]int // made only once there are too many lines to look through
}

type line[Note any] struct {
	entry store.Entry
	note  Note
}

type address struct {
	db  int
	key string
}

func addressOf(e *store.Entry) address { return address{e.DB(), string(e.Key())} }

const fewLines = 16

// find returns the latest note on an entry, or nil. It is good until the next add.
func (l *writeSet[Note]) find(e *store.Entry) *Note {
	if len(l.lines) <= fewLines {
		for i := len(l.lines) - 1; i >= 0; i-- {
			if other := &l.lines[i].entry; other.DB() == e.DB() && string(other.Key()) == string(e.Key()) {
				return &l.lines[i].note
			}
		}
		return nil
	}
	if l.byKey == nil {
		l.byKey = make(map[address]int, len(l.lines))
		for i := range l.lines {
			l.byKey[addressOf(&l.lines[i].entry)] = i
		}
	}
	if i, found := l.byKey[address{e.DB(), string(e.Key())}]; found {
		return &l.lines[i].note
	}
	return nil
}

func (l *writeSet[Note]) add(e *store.Entry, note Note) *Note {
	n := len(l.lines)
	l.lines = append(l.lines, line[Note]{e.Kept(), note})
	if l.byKey != nil {
		l.byKey[addressOf(e)] = n
	}
	if tx := e.Tx(); tx.Undoable() {
		tx.OnUndo(0, func() {
			delete(l.byKey, addressOf(&l.lines[n].entry))
			l.lines = l.lines[:n]
		})
	}
	return &l.lines[n].note
}

// drain yields every line and forgets it. Nothing may be added meanwhile.
func (l *writeSet[Note]) drain(tx *store.Tx) iter.Seq2[*store.Entry, *Note] {
	return func(yield func(*store.Entry, *Note) bool) {
		lines := l.lines
		l.lines, l.byKey = nil, nil
		undoable := len(lines) > 0 && tx.Undoable()
		if undoable { // first, since the transaction may be refused memory at any line
			tx.OnUndo(0, func() { l.lines, l.byKey = lines, nil })
		}
		for i := range lines {
			yield(&lines[i].entry, &lines[i].note)
		}
		if !undoable && cap(lines) <= fewLines {
			clear(lines)
			l.lines = lines[:0]
		}
	}
}
