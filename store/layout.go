package store

import (
	"gridis/store/alloc"
	"gridis/store/pack"
	"gridis/store/table"
)

// This file changes the bytes of records. Nothing here is recorded, so a
// collection type calls Record first. Everything here can be undone.

// Create makes a missing entry an empty packed one of this kind.
func (e *Entry) Create(kind Kind) {
	if !e.Exists() {
		ref, _ := e.newRecord(header{kind: kind, lastUse: e.newUse()}, 0)
		e.install(ref, false)
	}
}

// Splice replaces removed bytes at offset in an existing entry's Bytes by a
// gap of inserted bytes, which it returns for the caller to fill.
func (e *Entry) Splice(offset, removed, inserted int) []byte {
	r, old := e.current(), e.payload
	if inserted == removed && !e.tx.Undoable() {
		return old[offset : offset+inserted]
	}
	length := len(old) + inserted - removed
	size := lengthsAt(r[0]) + pack.Size(len(e.key)) + pack.Size(length)
	if !alloc.Fits(size, r) || pack.UvarintSize(length) != pack.UvarintSize(len(old)) {
		ref, payload := e.newRecord(r.header(), length)
		copy(payload, old[:offset])
		copy(payload[offset+inserted:], old[offset+removed:])
		e.install(ref, false)
		return payload[offset : offset+inserted]
	}
	if e.tx.Undoable() {
		saved := e.tx.Keep(old[offset : offset+removed])
		e.tx.OnUndo(0, func() { copy(r.splice(offset, inserted, len(saved)), saved) })
	}
	gap := r.splice(offset, removed, inserted)
	e.rewritten(e.ref, r)
	return gap
}

// SetElementDeadline tells the store when to call Options.ExpireElements for an
// existing entry, or with 0 not to.
func (e *Entry) SetElementDeadline(deadline int64) {
	if deadline != e.ElementDeadline() {
		e.setDeadlines(e.Deadline(), deadline)
	}
}

func (e *Entry) putString(value []byte, deadline int64) {
	const cheapToSave = 256
	r := e.current()
	reusable := r != nil && !r.isObject() && (!e.tx.Undoable() || len(r) <= cheapToSave)
	if reusable && e.tx.Undoable() {
		e.tx.undoRewrite(e.space(), e.hash, r)
	}
	if reusable && r.kind() == String && len(value) == len(e.payload) && (deadline != 0) == (r.deadline() != 0) {
		copy(e.payload, value)
		if deadline != r.deadline() {
			e.space().setDeadlines(e.hash, r, deadline, 0)
			e.tx.store.expect(deadline)
		}
		return
	}
	h := header{kind: String, deadline: deadline}
	if r == nil {
		h.lastUse = e.newUse()
	} else {
		h.lastUse = r.lastUse()
	}
	if !reusable || !alloc.Fits(h.recordSize(e.key, len(value)), r) {
		ref, payload := e.newRecord(h, len(value))
		copy(payload, value)
		e.install(ref, false)
		return
	}
	sp := e.space()
	sp.forgetDeadlines(r)
	copy(r.write(h, e.key, len(value)), value)
	sp.noteDeadlines(e.hash, r)
	e.rewritten(e.ref, r)
}

func (tx *Tx) undoRewrite(sp *space, hash uint32, r record) {
	saved, store := tx.Keep(r), tx.store
	tx.OnUndo(0, func() {
		sp.forgetDeadlines(r)
		copy(r, saved)
		sp.noteDeadlines(hash, r)
		store.expect(r.due())
	})
}

func (e *Entry) setDeadlines(deadline, elementDeadline int64) {
	r, sp, hash := e.current(), e.space(), e.hash
	if !r.hasRoomFor(deadline, elementDeadline) {
		h := r.header()
		h.deadline, h.elementDeadline = deadline, elementDeadline
		ref, payload := e.newRecord(h, len(e.payload))
		copy(payload, e.payload)
		e.install(ref, true)
		return
	}
	if e.tx.Undoable() {
		old, store := r.header(), e.tx.store
		e.tx.OnUndo(0, func() {
			sp.setDeadlines(hash, r, old.deadline, old.elementDeadline)
			store.expect(r.due())
		})
	}
	sp.setDeadlines(hash, r, deadline, elementDeadline)
	e.rewritten(e.ref, r)
}

func (sp *space) setDeadlines(hash uint32, r record, deadline, elementDeadline int64) {
	sp.forgetDeadlines(r)
	r.setDeadlines(deadline, elementDeadline)
	sp.noteDeadlines(hash, r)
}

func (e *Entry) writableSpace() *space {
	if sp := e.space(); sp != nil {
		return sp
	}
	sh, db := e.shard, e.db
	sp := newSpace(&sh.usage)
	sh.setSpace(db, sp)
	if e.tx.Undoable() {
		e.tx.OnUndo(0, func() {
			sp.release()
			sh.setSpace(db, nil)
		})
	}
	return sp
}

// newRecord allocates a record for install, and returns its payload to be filled.
func (e *Entry) newRecord(h header, payloadLength int) (alloc.Ref, []byte) {
	e.tx.Work(payloadLength / bytesPerStep)
	ref, cell := e.writableSpace().heap.Alloc(h.recordSize(e.key, payloadLength))
	return ref, record(cell).write(h, e.key, payloadLength)
}

// install makes ref, or with zero nothing, the entry's record. sameObject says
// that the new record takes over the old one's object.
func (e *Entry) install(ref alloc.Ref, sameObject bool) {
	e.current()
	sp, old := e.space(), e.ref
	sp.relink(e.hash, old, ref)
	if e.tx.Undoable() {
		e.tx.undoInstall(sp, e.hash, old, ref, sameObject)
	} else if old != 0 {
		sp.free(old, !sameObject)
	}
	if ref == 0 {
		e.rewritten(0, nil)
	} else {
		e.rewritten(ref, sp.record(ref))
	}
}

func (tx *Tx) undoInstall(sp *space, hash uint32, old, ref alloc.Ref, sameObject bool) {
	store, savedBytes := tx.store, 0
	if old != 0 {
		savedBytes = len(sp.record(old))
		tx.garbage = append(tx.garbage, func() { sp.free(old, !sameObject) })
	}
	tx.OnUndo(savedBytes, func() {
		sp.relink(hash, ref, old)
		if old != 0 {
			store.expect(sp.record(old).due())
		}
		if ref != 0 {
			sp.free(ref, !sameObject)
		}
	})
}

// rewritten brings this Entry up to date, and tells others of the shard to look again.
func (e *Entry) rewritten(ref alloc.Ref, r record) {
	e.shard.epoch++
	e.epoch, e.ref, e.record, e.payload = e.shard.epoch, ref, r, nil
	if r != nil {
		_, e.payload = r.contents()
		if due := r.due(); due != table.Never {
			e.tx.store.expect(due)
		}
	}
}
