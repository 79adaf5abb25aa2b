package tenant

import (
	"sync"
	"sync/atomic"
	"time"
)

// Pause is CLIENT PAUSE: it holds back a tenant's commands, or just its writes, and expiry.
type Pause struct {
	state atomic.Pointer[pauseState]
	mu    sync.Mutex // orders changes
}

type pauseState struct {
	everything bool
	until      time.Time
	timer      *time.Timer
	over       chan struct{}
}

// Begin never shortens or weakens a pause that is under way.
func (p *Pause) Begin(length time.Duration, everything bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := &pauseState{everything: everything, over: make(chan struct{})}
	if now := p.state.Load(); now != nil {
		length, next.everything = max(length, time.Until(now.until)), everything || now.everything
	}
	next.until = time.Now().Add(length)
	next.timer = time.AfterFunc(length, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.state.Load() == next {
			p.replace(nil)
		}
	})
	p.replace(next)
}

// End lets everything go on.
func (p *Pause) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replace(nil)
}

func (p *Pause) replace(next *pauseState) {
	if old := p.state.Swap(next); old != nil {
		old.timer.Stop()
		close(old.over)
	}
}

// Left tells how long the pause has to go, or 0, and whether it holds back reads too.
func (p *Pause) Left() (length time.Duration, everything bool) {
	if state := p.state.Load(); state != nil {
		return max(time.Until(state.until), 0), state.everything
	}
	return 0, false
}

// Active reports whether writes are held back.
func (p *Pause) Active() bool { return p.state.Load() != nil }

// Holds returns nil if a command may run, and otherwise a channel that closes when it is worth asking again.
func (p *Pause) Holds(writes bool) <-chan struct{} {
	if state := p.state.Load(); state != nil && (writes || state.everything) {
		return state.over
	}
	return nil
}
