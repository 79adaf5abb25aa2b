// Package longlock is a lock for those who hold it while they wait for a disk, a timer or another member.
//
// The fake clock of testing/synctest stands still while a goroutine waits for a sync.Mutex. If the
// holder is itself waiting for time to pass, the test hangs. A wait for this lock lets the clock go on.
package longlock

import "sync"

// RWMutex behaves as sync.RWMutex does: a writer that waits keeps new readers out.
type RWMutex struct {
	mu      sync.Mutex
	changed sync.Cond
	readers int
	writers int // that hold it or wait
	held    bool
}

func (l *RWMutex) wait() {
	if l.changed.L == nil {
		l.changed.L = &l.mu
	}
	l.changed.Wait()
}

// Lock takes the lock for writing.
func (l *RWMutex) Lock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writers++
	for l.held || l.readers > 0 {
		l.wait()
	}
	l.held = true
}

// TryLock is Lock if that need not wait. It keeps no reader out if it fails.
func (l *RWMutex) TryLock() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writers > 0 || l.readers > 0 {
		return false
	}
	l.writers, l.held = 1, true
	return true
}

// Unlock undoes Lock.
func (l *RWMutex) Unlock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writers--
	l.held = false
	l.changed.Broadcast()
}

// RLock takes the lock for reading.
func (l *RWMutex) RLock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.writers > 0 {
		l.wait()
	}
	l.readers++
}

// RUnlock undoes RLock.
func (l *RWMutex) RUnlock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.readers--
	if l.readers == 0 {
		l.changed.Broadcast()
	}
}
