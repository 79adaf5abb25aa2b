package server

import (
	"sync/atomic"
	"time"

	"gridis/internal/notify"
	"gridis/internal/spare"
)

// guardInterval bounds, at twice itself, how long a Feed keeps a loop without asking to detach.
const guardInterval = 5 * time.Millisecond

// baton decides which goroutine goes on with a loop after a Feed.
type baton struct {
	// turn is odd while a Feed has the loop. Whoever makes it even again has the loop next.
	turn       atomic.Uint64
	feeding    *socket
	fed        chan struct{} // wakes the guard
	goroutines spare.Goroutines
}

// feed reports whether the loop is still this goroutine's.
func (l *loop) feed(s *socket, w *worker, data []byte) (kept bool) {
	l.feeding = s
	s.turn = l.turn.Add(1)
	notify.Send(l.fed)
	s.client.Feed(w.workspace, data)
	return l.turn.CompareAndSwap(s.turn, s.turn+1)
}

// detach takes the loop from the Feed of that turn, if it is still under way. Any goroutine may call it.
func (l *loop) detach(turn uint64) {
	if turn%2 == 1 && l.turn.CompareAndSwap(turn, turn+1) {
		l.feeding.away = true
		l.goroutines.Go(l.run)
	}
}

// guard detaches for a command that is long within one step of its work, such as a large glob on a large key.
func (l *loop) guard() {
	for range l.fed {
		turn := l.turn.Load()
		time.Sleep(guardInterval)
		l.detach(turn)
	}
}
