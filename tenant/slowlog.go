package tenant

import (
	"slices"
	"sync"
	"time"
)

// SlowCommand is an entry of the Slowlog.
type SlowCommand struct {
	ID            int64
	At            time.Time
	Took          time.Duration
	Words         []string
	Address, Name string // the client's
}

// Slowlog is the latest commands that ran long.
type Slowlog struct {
	mu      sync.Mutex
	entries []SlowCommand // oldest first
	nextID  int64
}

// Add gives the command its ID, and keeps at most limit.
func (l *Slowlog) Add(c SlowCommand, limit int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c.ID = l.nextID
	l.nextID++
	l.entries = append(l.entries, c)
	l.entries = l.entries[max(len(l.entries)-limit, 0):]
}

// Entries lists the commands, newest first.
func (l *Slowlog) Entries() []SlowCommand {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := slices.Clone(l.entries)
	slices.Reverse(entries)
	return entries
}

// Reset empties the log.
func (l *Slowlog) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
}
