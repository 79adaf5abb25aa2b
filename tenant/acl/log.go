package acl

import (
	"slices"
	"strings"
	"sync"
	"time"

	"gridis/internal/recent"
)

// Reason is what a user was denied. When several selectors deny a request, the highest Reason is the one reported.
type Reason uint8

// The reasons.
const (
	DeniedCommand Reason = iota
	DeniedKey
	DeniedLogin
	DeniedChannel
	reasons
)

// String is the reason as ACL LOG has it.
func (r Reason) String() string { return [...]string{"command", "key", "auth", "channel"}[r] }

// Denial is one refusal.
type Denial struct {
	Reason  Reason
	Context string // toplevel, multi or lua
	Object  string // the command, key or channel
	User    string
}

// LogEntry is a run of equal denials.
type LogEntry struct {
	Denial
	ID, Count   int64
	First, Last time.Time
	Client      string // the latest, as a line of CLIENT LIST
}

// Bytes implements recent.Entry.
func (e LogEntry) Bytes() int64 {
	const entryBytes = 256
	return int64(entryBytes + len(e.Object) + len(e.User) + len(e.Client))
}

// Log is the latest denials. The zero Log is empty and ready.
type Log struct {
	mu      sync.Mutex
	entries recent.List[LogEntry]
	nextID  int64
	totals  [reasons]int64
}

// Add counts a denial, and keeps at most limit entries.
func (l *Log) Add(d Denial, client string, limit int) {
	const lookBack, sameRun = 10, time.Minute
	d.Object, d.User = abridged(d.Object), abridged(d.User)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.totals[d.Reason]++
	now := time.Now()
	entry := LogEntry{Denial: d, ID: l.nextID, First: now}
	entries := l.entries.Oldest()
	from := max(len(entries)-lookBack, 0)
	if at := slices.IndexFunc(entries[from:], func(e LogEntry) bool { return e.Denial == d && now.Sub(e.Last) <= sameRun }); at >= 0 {
		entry = entries[from+at]
		l.entries.Remove(from + at)
	} else {
		l.nextID++
	}
	entry.Count, entry.Last, entry.Client = entry.Count+1, now, abridged(client)
	l.entries.Add(entry, limit)
}

// Bytes is the memory that the log holds.
func (l *Log) Bytes() int64 { return l.entries.Bytes() }

// SetMaxBytes bounds that.
func (l *Log) SetMaxBytes(bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries.SetMaxBytes(bytes)
}

// abridged keeps a client from filling memory through the log.
func abridged(text string) string { return strings.Clone(text[:min(len(text), maxNameBytes)]) }

// Entries lists the entries, newest first.
func (l *Log) Entries() []LogEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries.Newest()
}

// Total counts the denials for a reason, kept or not.
func (l *Log) Total(reason Reason) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.totals[reason]
}

// Reset drops the entries.
func (l *Log) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries.Trim(0)
}

// ResetTotals zeroes what Total reports.
func (l *Log) ResetTotals() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.totals[:])
}
