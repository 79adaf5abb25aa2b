package store

import "slices"

// This file is what a transaction needs in order to be one member's branch of a transaction that spans partitions.

// Only hides all but some of the locked shards, until restore. It is for a command that has only those to deal with.
func (tx *Tx) Only(shards Shards) (restore func()) {
	hidden := tx.locked &^ shards
	tx.locked &^= hidden
	return func() { tx.locked |= hidden }
}

// Changes is what Commit would return now, without what an Observer would add. It is good until the next change.
func (tx *Tx) Changes() []Change { return tx.changes }

// Extract takes those of the changes after the first few that pass a test out of the transaction, and undoes nothing.
// Their bytes are good until it commits.
func (tx *Tx) Extract(after int, test func(*Change) bool) (extracted []Change) {
	kept := slices.DeleteFunc(tx.changes[after:], func(c Change) bool {
		passes := test(&c)
		if passes {
			extracted = append(extracted, c)
		}
		return passes
	})
	tx.changes = tx.changes[:after+len(kept)]
	return extracted
}

// EmitAll is Emit for each of some messages.
func (tx *Tx) EmitAll(messages []Change) {
	for _, c := range messages {
		tx.Emit(c)
	}
}

// Adopt makes changes that were worked out elsewhere, or earlier, the transaction's own: whoever reads its changes
// hears of them with their events. The entries must be as they were then. With settled, they include all that
// an Observer would add to the entries.
func (tx *Tx) Adopt(changes []Change, settled bool, apply func(*Tx, *Change)) {
	details, led, event := tx.details, tx.led, tx.event
	defer func() { tx.details, tx.led, tx.event, tx.adopted, tx.settled = details, led, event, nil, false }()
	tx.details, tx.led, tx.settled = 0, 0, settled // only the records expire anything
	for i := range changes {
		c, recorded := &changes[i], len(tx.changes)
		tx.adopted, tx.event = c, c.Event
		apply(tx, c)
		if i == 0 || c.Step != changes[i-1].Step {
			tx.step++
		}
		own := *c
		own.Step, tx.changes = tx.step, tx.changes[:recorded]
		tx.append(own)
	}
}

// Adopted is the change that Adopt is applying, or nil, and whether Adopt was told that it is settled.
func (tx *Tx) Adopted() (c *Change, settled bool) { return tx.adopted, tx.settled }
