package tenant

import (
	"sync"
	"time"

	"gridis/internal/recent"
)

// SlowCommand is an entry of the Slowlog.
type SlowCommand struct {
	ID            int64
	At            time.Time
	Took          time.Duration
	Words         []string
	Address, Name string // the client's
	Partitions    int    // that its transaction used, if several
}

// Bytes implements recent.Entry.
func (c SlowCommand) Bytes() int64 {
	const entryBytes, wordBytes = 192, 32
	bytes := entryBytes + len(c.Address) + len(c.Name)
	for _, word := range c.Words {
		bytes += wordBytes + len(word)
	}
	return int64(bytes)
}

// Slowlog is the latest commands that ran long.
type Slowlog struct {
	mu      sync.Mutex
	entries recent.List[SlowCommand]
	nextID  int64
}

// Add gives the command its ID, and keeps at most limit.
func (l *Slowlog) Add(c SlowCommand, limit int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c.ID = l.nextID
	l.nextID++
	l.entries.Add(c, limit)
}

// Entries lists the commands, newest first.
func (l *Slowlog) Entries() []SlowCommand {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries.Newest()
}

// Reset empties the log.
func (l *Slowlog) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries.Trim(0)
}

// Bytes is the memory that the log holds.
func (l *Slowlog) Bytes() int64 { return l.entries.Bytes() }

// SetMaxBytes bounds that.
func (l *Slowlog) SetMaxBytes(bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries.SetMaxBytes(bytes)
}
