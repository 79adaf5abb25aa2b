package store

// Copier makes the changes that build a copy of one entry's contents, a step at
// a time, while the entry goes on changing. Its changes need no DB, Key or Kind.
type Copier interface {
	// Step copies about count more elements, and reports whether the copy is now whole.
	Step(e Entry, count int, emit func(Change)) (done bool)
	// Follow passes on as much of a change to the entry's contents as concerns the
	// part copied so far. It reports false if it cannot tell, and must start again.
	Follow(c Change, emit func(Change)) bool
}

// IsLarge reports whether the entry is too large to be copied in one step of a walk.
func (e *Entry) IsLarge() bool { return e.Object() != nil || len(e.Bytes()) > 16<<10 }
