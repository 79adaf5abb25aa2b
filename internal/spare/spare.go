// Package spare reuses goroutines. A new one has a small stack, and growing that to the depth of a request costs more than a SET.
package spare

import "time"

// linger is how long a goroutine waits for more work.
const linger = 20 * time.Millisecond

// Goroutines is those that have finished their work a moment ago.
type Goroutines struct {
	work chan func()
	done <-chan struct{}
}

// New returns Goroutines that linger no more once done is closed.
func New(done <-chan struct{}) Goroutines { return Goroutines{make(chan func()), done} }

// Go is the go statement, on a spare goroutine if there is one.
func (g Goroutines) Go(work func()) {
	select {
	case g.work <- work:
	default:
		go g.run(work)
	}
}

func (g Goroutines) run(work func()) {
	work()
	for idle := time.NewTimer(linger); ; idle.Reset(linger) {
		select {
		case work = <-g.work:
			work()
		case <-idle.C:
			return
		case <-g.done:
			return
		}
	}
}
