// Package hotkeys finds the keys that take the most time and traffic, in bounded memory.
package hotkeys

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"gridis/resp"
)

// Options say what a session tracks.
type Options struct {
	ByTime, ByBytes bool
	Count           int           // of keys to report
	Duration        time.Duration // 0 is until it is stopped
	SampleRatio     int           // one command in so many counts for its keys
}

// Use is one run of a command.
type Use struct {
	Keys  [][]byte
	Took  time.Duration
	Bytes int // of the request and the reply
}

// Report is what a session has found so far.
type Report struct {
	Options
	Active       bool
	Began        time.Time
	Lasted       time.Duration
	Took         time.Duration // by all commands
	Bytes        int64         // of all commands
	SampledBytes int64
	// The heaviest keys first, by nanoseconds and by bytes.
	TopByTime, TopByBytes []Key
}

// Tracker is a tenant's latest session. The zero value has none.
type Tracker struct {
	active atomic.Bool
	bytes  atomic.Int64

	mu      sync.Mutex
	session *session
}

type session struct {
	Report
	byTime, byBytes ranking
}

// IsOn reports whether Note is wanted.
func (t *Tracker) IsOn() bool { return t.active.Load() }

// Bytes is the memory that the session holds.
func (t *Tracker) Bytes() int64 { return t.bytes.Load() }

// Start replaces a session that has ended.
func (t *Tracker) Start(options Options) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.runs() {
		return resp.Error("ERR hotkey tracking session already in progress")
	}
	t.session = &session{Report: Report{Options: options, Began: time.Now()}}
	t.bytes.Store(0)
	t.active.Store(true)
	return nil
}

// Stop reports whether there was a session to stop. Its results stay.
func (t *Tracker) Stop() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.runs() && t.active.Swap(false)
}

// Reset forgets a session that has ended.
func (t *Tracker) Reset() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.runs() {
		return resp.Error("ERR hotkey tracking session in progress, stop tracking first")
	}
	t.session = nil
	t.bytes.Store(0)
	return nil
}

// runs brings the session's length up to date, and ends it if its time is up.
func (t *Tracker) runs() bool {
	if !t.IsOn() {
		return false
	}
	s := t.session
	s.Lasted = time.Since(s.Began)
	if 0 < s.Duration && s.Duration <= s.Lasted {
		s.Lasted = s.Duration
		t.active.Store(false)
	}
	return t.IsOn()
}

// Note shares a command's cost evenly among its keys.
func (t *Tracker) Note(u Use) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.runs() {
		return
	}
	s := t.session
	s.Took += u.Took
	s.Bytes += int64(u.Bytes)
	if len(u.Keys) == 0 || rand.IntN(s.SampleRatio) != 0 {
		return
	}
	s.SampledBytes += int64(u.Bytes)
	for _, key := range u.Keys {
		if s.ByTime {
			s.byTime.add(key, int64(u.Took)/int64(len(u.Keys)))
		}
		if s.ByBytes {
			s.byBytes.add(key, int64(u.Bytes/len(u.Keys)))
		}
	}
	t.bytes.Store(s.byTime.bytes + s.byBytes.bytes)
}

// Report returns false if there is no session.
func (t *Tracker) Report() (Report, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.session
	if s == nil {
		return Report{}, false
	}
	s.Active = t.runs()
	r := s.Report
	r.TopByTime, r.TopByBytes = s.byTime.top(s.Count), s.byBytes.top(s.Count)
	return r, true
}
