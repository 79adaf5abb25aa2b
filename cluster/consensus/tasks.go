package consensus

import (
	"sync"

	"gridis/internal/notify"
)

// A taskQueue is work for one goroutine, from others that must not wait for it.
type taskQueue struct {
	wakeup chan struct{}
	*taskList
}

type taskList struct {
	mu    sync.Mutex
	queue []func()
}

func newTaskQueue() taskQueue { return taskQueue{make(chan struct{}, 1), new(taskList)} }

func (q taskQueue) put(work func()) {
	q.mu.Lock()
	q.queue = append(q.queue, work)
	q.mu.Unlock()
	q.wake()
}

func (q taskQueue) wake() {
	notify.Send(q.wakeup)
}

func (q taskQueue) take() (queue []func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	queue, q.queue = q.queue, nil
	return queue
}
