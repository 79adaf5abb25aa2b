package route

import (
	"slices"
	"sync"

	"gridis/internal/spare"
)

// An inbox has messages handled one at a time, in order. It has a goroutine only while there are some.
type inbox struct {
	handle func(message []byte)
	// refuse takes the place of handle for a msgStepAtOnce that is behind a handler which waits. It must not wait itself.
	refuse     func()
	goroutines spare.Goroutines

	mu       sync.Mutex
	messages [][]byte
	working  bool
	stalled  bool // the handler under way has had to wait
	closed   bool
}

// post never waits. A nil message is the last that is taken.
func (in *inbox) post(message []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.closed:
		return
	case in.stalled && cannotWait(message):
		in.refuse()
		return
	}
	in.messages, in.closed = append(in.messages, message), message == nil
	if !in.working {
		in.working = true
		in.goroutines.Go(in.work)
	}
}

func cannotWait(message []byte) bool { return len(message) > 0 && message[0] == msgStepAtOnce }

// stall says that the handler under way is about to wait.
func (in *inbox) stall() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.stalled = in.working
	if i := slices.IndexFunc(in.messages, cannotWait); i >= 0 { // its sender sends no other before the answer
		in.messages = slices.Delete(in.messages, i, i+1)
		in.refuse()
	}
}

func (in *inbox) work() {
	for message, more := in.next(); more; message, more = in.next() {
		in.handle(message)
	}
}

func (in *inbox) next() (message []byte, more bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.working, in.stalled = len(in.messages) > 0, false
	if !in.working {
		in.messages = nil
		return nil, false
	}
	message = in.messages[0]
	in.messages[0], in.messages = nil, in.messages[1:]
	return message, true
}
