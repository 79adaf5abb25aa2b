package route

import (
	"sync"

	"gridis/internal/spare"
)

// An inbox has messages handled one at a time, in order. It has a goroutine only while there are some.
type inbox struct {
	handle     func(message []byte)
	goroutines spare.Goroutines

	mu       sync.Mutex
	messages [][]byte
	working  bool
	closed   bool
}

// post never waits. A nil message is the last that is taken.
func (in *inbox) post(message []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return
	}
	in.messages, in.closed = append(in.messages, message), message == nil
	if !in.working {
		in.working = true
		in.goroutines.Go(in.work)
	}
}

func (in *inbox) work() {
	for {
		in.mu.Lock()
		messages := in.messages
		in.messages, in.working = nil, len(messages) > 0
		in.mu.Unlock()
		if len(messages) == 0 {
			return
		}
		for _, message := range messages {
			in.handle(message)
		}
	}
}
