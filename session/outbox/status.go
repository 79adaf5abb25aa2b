package outbox

import (
	"time"

	"gridis/conf"
)

// This file measures the output, and holds it to client-output-buffer-limit.

// Status is an outbox at one moment.
type Status struct {
	// Unsent is the bytes that have yet to be written, and Unread those of them that wait only for the peer.
	Unsent, Unread int
	// Written is the bytes that the peer has taken so far.
	Written int
	// Running says that pushes are being held for a command.
	Running bool
	Aborted bool
}

// Status describes the outbox.
func (o *Outbox) Status() Status {
	o.mu.Lock()
	defer o.mu.Unlock()
	return Status{Unsent: o.unsent(), Unread: o.queue.bytes, Written: o.writtenBytes, Running: o.running, Aborted: o.aborted}
}

// TakeCounts counts what has been pushed since it was last called, and the writes to the transport.
func (o *Outbox) TakeCounts() (pushedBytes, writes int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	pushedBytes, writes = o.pushedBytes, o.writes
	o.pushedBytes, o.writes = 0, 0
	return pushedBytes, writes
}

func (o *Outbox) unsent() int { return o.queue.bytes + len(o.held.bytes) + len(o.deferred.bytes) }

// Exceeds reports whether the output is past a limit.
func (o *Outbox) Exceeds(limit conf.OutputLimit) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.over(limit)
}

func (o *Outbox) over(limit conf.OutputLimit) bool {
	switch unsent := o.unsent(); {
	case limit.HardBytes > 0 && unsent > limit.HardBytes:
		return true
	case limit.SoftBytes == 0 || unsent <= limit.SoftBytes:
		o.softSince = time.Time{}
		return false
	case o.softSince.IsZero():
		o.softSince = time.Now()
	}
	return time.Since(o.softSince) > time.Duration(limit.SoftSeconds)*time.Second
}
