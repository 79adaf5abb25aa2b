package store

// Staged is the hidden database in which a replacement for db is built, until a Swap puts it in place. Its keys are
// stored, replicated and indexed as any are. But no command can select it, nothing in it expires or is evicted, and it has no events.
func Staged(db int) int { return ^db }

// IsStaged reports whether a database is one that Staged gives.
func IsStaged(db int) bool { return db < 0 }

// indexOf interleaves the two sorts of database, and databaseAt is its reverse.
func indexOf(db int) int       { return db<<1 ^ db>>63 }
func databaseAt(index int) int { return index>>1 ^ -(index & 1) }
