package acl

import (
	"slices"
	"strings"
	"sync"
	"time"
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

// Log is the latest denials. The zero Log is empty and ready.
type Log struct {
	mu      sync.Mutex
	entries []LogEntry // newest last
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
	recent := max(len(l.entries)-lookBack, 0)
	if at := slices.IndexFunc(l.entries[recent:], func(e LogEntry) bool { return e.Denial == d && now.Sub(e.Last) <= sameRun }); at >= 0 {
		entry = l.entries[recent+at]
		l.entries = slices.Delete(l.entries, recent+at, recent+at+1)
	} else {
		l.nextID++
	}
	entry.Count, entry.Last, entry.Client = entry.Count+1, now, abridged(client)
	l.entries = append(l.entries, entry)
	l.entries = l.entries[max(len(l.entries)-limit, 0):]
}

// abridged keeps a client from filling memory through the log.
func abridged(text string) string { return strings.Clone(text[:min(len(text), maxNameBytes)]) }

// Entries lists the entries, newest first.
func (l *Log) Entries() []LogEntry {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := slices.Clone(l.entries)
	slices.Reverse(entries)
	return entries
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
	l.entries = nil
}

// ResetTotals zeroes what Total reports.
func (l *Log) ResetTotals() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.totals[:])
}
