package store

// Put makes the entry a string, whatever it was, with a deadline or with 0 for none.
func (e *Entry) Put(value []byte, deadline int64) {
	e.announce(&Change{Op: OpPut, Kind: String, Event: e.tx.event, Value: value})
	e.putString(value, deadline)
	if deadline != 0 {
		e.announce(&Change{Op: OpDeadline, Event: "expire", N: deadline})
	}
}

// Update makes the entry a string, whatever it was, and keeps its deadline.
func (e *Entry) Update(value []byte) {
	e.announce(&Change{Op: OpUpdate, Kind: String, Event: e.tx.event, Value: value})
	e.putString(value, e.Deadline())
}

// Patch writes part of a string, which it creates, or pads with zeros, as needed.
func (e *Entry) Patch(offset int, part []byte) {
	if size := offset + len(part); size > len(e.Bytes()) && size > len(e.record) {
		e.tx.spend(size, false) // the string will be copied
	}
	e.Record(&Change{Op: OpPatch, Kind: String, Value: part, N: int64(offset)})
	e.Create(String)
	start := min(offset, len(e.payload))
	end := offset + len(part)
	gap := e.Splice(start, min(end, len(e.payload))-start, end-start)
	clear(gap[:offset-start])
	copy(gap[offset-start:], part)
}

// SetDeadline sets when an existing key expires, or with 0 that it does not.
func (e *Entry) SetDeadline(deadline int64) {
	event := "expire"
	if deadline == 0 {
		event = "persist"
	}
	e.Record(&Change{Op: OpDeadline, Event: event, N: deadline})
	e.setDeadlines(deadline, e.ElementDeadline())
}

// StartDeadline is SetDeadline as a part of making the entry, and so under the labelled event.
func (e *Entry) StartDeadline(deadline int64) {
	e.Record(&Change{Op: OpDeadline, N: deadline})
	e.setDeadlines(deadline, e.ElementDeadline())
}

// Renew sets an existing entry's deadline on behalf of a policy. It is logged, but is no change to anyone who watches.
func (e *Entry) Renew(deadline int64) {
	e.announce(&Change{Op: OpRenew, N: deadline})
	e.setDeadlines(deadline, e.ElementDeadline())
}

// Delete removes the key, and reports whether it was there.
func (e *Entry) Delete() bool { return e.DeleteAs(EventDelete) }

// DeleteAs is Delete under another event.
func (e *Entry) DeleteAs(event string) bool {
	if !e.Exists() {
		return false
	}
	e.announce(&Change{Op: OpDelete, Event: event})
	e.install(0, false)
	return true
}

// Clear removes the key with no event, because it is about to be written anew.
func (e *Entry) Clear() { e.DeleteAs("") }

// MoveTo renames an existing entry, replacing whatever the other key holds.
// The two must be different keys. The events are the label with "_from" and "_to".
func (e *Entry) MoveTo(to *Entry) {
	to.Clear()
	departure, apart := OpMoveOut, e.isApartFrom(to)
	if apart {
		departure = OpDelete
	}
	e.Record(&Change{Op: departure, Event: e.tx.event + "_from"})
	to.Record(&Change{Op: OpMoveIn, Kind: e.Kind(), Event: e.tx.event + "_to", Field: e.key, N: int64(e.db)})
	if e.Object() != nil && e.objectSlot().own != nil {
		e.passObject(to)
	} else {
		to.copyFrom(e)
	}
	e.install(0, false)
	if apart {
		to.recordContents()
	}
}

// CopyTo copies an existing entry, replacing whatever the other key holds.
// The two must be different keys. The event is the label with "_to".
func (e *Entry) CopyTo(to *Entry) {
	e.tx.spend(int(e.MemoryUsage()), false)
	to.Clear()
	to.Record(&Change{Op: OpCopyIn, Kind: e.Kind(), Event: e.tx.event + "_to", Field: e.key, N: int64(e.db)})
	to.copyFrom(e)
	to.Touch()
	if e.isApartFrom(to) {
		to.recordContents()
	}
}

func (e *Entry) copyFrom(source *Entry) {
	h := source.current().header()
	if h.object {
		e.tx.Work(source.Object().Len())
		e.putObject(h, source.objectSlot().cloneFor(e.writableSpace(), &e.shard.usage))
		return
	}
	ref, payload := e.newRecord(h, len(source.payload))
	copy(payload, source.payload)
	e.install(ref, false)
}

// passObject hands over an object that has its own heap, without copying it.
func (e *Entry) passObject(to *Entry) {
	to.putObject(e.current().header(), objectSlot{})
	from, fromID, fromUsage := &e.space().objects, e.current().objectID(), &e.shard.usage
	into, intoID := &to.space().objects, to.current().objectID()
	slot := from.swap(fromID, objectSlot{})
	into.swap(intoID, slot)
	slot.own.EndCompaction()
	slot.own.ChargeTo(&to.shard.usage)
	if e.tx.Undoable() {
		e.tx.OnUndo(0, func() {
			from.swap(fromID, into.swap(intoID, objectSlot{}))
			slot.own.ChargeTo(fromUsage)
		})
	}
}

// Flush empties a database, as far as it is in the locked shards.
func (tx *Tx) Flush(db int) {
	tx.changeDatabase(Change{Op: OpFlush, DB: db}, db)
	for i := range tx.locked.All() {
		sh := &tx.store.shards[i]
		sp := sh.space(db)
		if sp == nil {
			continue
		}
		sh.counts.Changes += int64(sp.keys.Len())
		sh.setSpace(db, nil)
		if !tx.Undoable() {
			sp.release()
			continue
		}
		tx.garbage = append(tx.garbage, sp.release)
		tx.OnUndo(0, func() { sh.setSpace(db, sp) })
	}
}

// Swap exchanges two databases, as far as they are in the locked shards.
func (tx *Tx) Swap(a, b int) {
	tx.changeDatabase(Change{Op: OpSwap, DB: a, N: int64(b)}, b)
	locked := tx.locked
	swap := func() {
		for i := range locked.All() {
			sh := &tx.store.shards[i]
			first, second := sh.space(a), sh.space(b)
			sh.setSpace(a, second)
			sh.setSpace(b, first)
		}
	}
	swap()
	if IsStaged(a) || IsStaged(b) {
		tx.store.PostponeExpiry() // nobody has kept track of its deadlines
	}
	if tx.Undoable() {
		tx.OnUndo(0, swap)
	}
}

func (tx *Tx) changeDatabase(c Change, other int) {
	if o := tx.Observer(); o != nil {
		o.Replacing(c.DB, other)
	}
	if c.DB == tx.db || tx.Size(c.DB).Keys > 0 || tx.Size(other).Keys > 0 {
		c.Was = String
	}
	tx.changeCount++
	tx.written = tx.locked
	c.Step = tx.step
	tx.append(c)
}

// Apply repeats a change whose Op is below OpElement. Whoever replays changes
// needs a Pacer whose time is 0, so that nothing expires by itself.
func (tx *Tx) Apply(c *Change) {
	switch c.Op {
	case OpFlush:
		tx.Flush(c.DB)
	case OpSwap:
		tx.Swap(c.DB, int(c.N))
	case OpMoveOut, OpDefine, OpPublish, OpMiss:
	default:
		e := tx.Peek(c.DB, c.Key)
		e.apply(c)
	}
}

func (e *Entry) apply(c *Change) {
	switch c.Op {
	case OpPut:
		e.Put(c.Value, 0)
	case OpUpdate:
		e.Update(c.Value)
	case OpPatch:
		e.Patch(int(c.N), c.Value)
	case OpDelete:
		e.DeleteAs(c.Event)
	case OpDeadline:
		e.SetDeadline(c.N)
	case OpRenew:
		e.Renew(c.N)
	case OpMoveIn:
		source := e.tx.Peek(int(c.N), c.Field)
		source.MoveTo(e)
	case OpCopyIn:
		source := e.tx.Peek(int(c.N), c.Field)
		source.CopyTo(e)
	}
}
