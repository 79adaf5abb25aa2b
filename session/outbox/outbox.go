// Package outbox holds a connection's output until it may leave, and until the peer takes it.
package outbox

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"gridis/command"
	"gridis/conf"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Transport is where output goes.
type Transport interface {
	// TryWrite writes as much as it can without waiting, which may be nothing.
	TryWrite(p []byte) int
	// Wake asks for a call of Drain. Any goroutine may call it, and it does not wait.
	Wake()
	// Abort is Wake, and also gives up on any write that is waiting.
	Abort()
}

// State is how Drain leaves the output.
type State uint8

// The states.
const (
	Drained  State = iota // nothing is ready to write
	Stalled               // write did not take everything
	Finished              // there will be no more: close the connection
)

const (
	chunkBytes = 64 << 10
	// MaxReusedBytes is the largest buffer that a sender may use again. The outbox keeps a larger one uncopied.
	MaxReusedBytes = 1 << 20
)

// Span is a stretch of output that waits for one commit.
type Span struct {
	Bytes   int
	Commit  *store.Commit
	Replies int  // each becomes an error if the commit fails; pushes are just dropped
	Partial bool // it has part of a reply, so if the commit fails the connection is closed
}

// AppendSpan joins a span to the last if they wait for the same commit.
func AppendSpan(spans []Span, s Span) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].Commit == s.Commit {
		spans[last].Bytes += s.Bytes
		spans[last].Replies += s.Replies
		spans[last].Partial = spans[last].Partial || s.Partial
		return spans
	}
	return append(spans, s)
}

// output is some bytes, and the spans that cover them.
type output struct {
	bytes []byte
	spans []Span
}

// Outbox is a connection's output, which passes through up to three stages. It is safe for concurrent use.
//
// A push that comes while a command runs is deferred until that command's reply
// has gone ahead of it, so an invalidation never overtakes the value that it
// concerns. Output is held, in order, until the commits that it shows have
// succeeded. What the transport will not take at once is queued.
type Outbox struct {
	// Transport must be set before any use.
	Transport Transport
	// Buffers is charged for the output, and must be set too.
	Buffers *tenant.Buffers

	disturbed atomic.Bool // there are deferred pushes, or the outbox was aborted

	mu                  sync.Mutex
	deferred            output
	held                output
	following           bool // the first held span's commit will call us
	queue               queue
	writtenBytes        int
	pushedBytes, writes int // since TakeCounts

	protocol  resp.Protocol
	running   bool // a command is under way, so pushes are deferred
	finishing bool
	aborted   bool
	softSince time.Time // when the output passed its soft limit
}

// HoldPushes defers pushes until the next Send. It reports false if the connection is closing.
func (o *Outbox) HoldPushes() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.running = o.running || !o.finishing
	return !o.finishing
}

// Disturbed reports whether there is a reason to Send soon: pushes are waiting, or the outbox was aborted.
func (o *Outbox) Disturbed() bool { return o.disturbed.Load() }

// Send takes some replies, and lets the deferred pushes follow them. idle says that later
// pushes need not wait for another Send. It reports false if the outbox was aborted.
func (o *Outbox) Send(replies []byte, spans []Span, idle bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.aborted {
		return false
	}
	o.running = !idle
	o.hold(replies, spans, true, cap(replies) > MaxReusedBytes)
	if o.disturbed.Load() {
		o.hold(o.deferred.bytes, o.deferred.spans, false, true)
		o.deferred = output{}
		o.disturbed.Store(false)
	}
	o.account()
	o.wakeIfFinishing()
	return !o.aborted
}

// SendPart is Send for replies of which the last is not complete, and so lets no push follow.
func (o *Outbox) SendPart(replies []byte, spans []Span) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.aborted {
		o.hold(replies, spans, true, cap(replies) > MaxReusedBytes)
		o.account()
	}
	return !o.aborted
}

// account charges Buffers for the output, and reports whether that has grown.
func (o *Outbox) account() bool {
	return o.Buffers.Set(tenant.Output, o.unsent()+o.queue.unusedBytes())
}

// Push takes a message as pubsub.Subscriber does. It reports false if that takes the output past its limit.
func (o *Outbox) Push(message []byte, commit *store.Commit, limit conf.OutputLimit) bool {
	within, grown := o.push(message, commit, limit)
	if grown && within {
		o.Buffers.Settle()
	}
	return within
}

func (o *Outbox) push(message []byte, commit *store.Commit, limit conf.OutputLimit) (within, grown bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.aborted || o.finishing {
		return true, false
	}
	o.pushedBytes += len(message)
	kind := message[0]
	if kind == byte(resp.TypePush) && o.protocol == resp.RESP2 {
		message[0] = byte(resp.TypeArray)
	}
	span := Span{Bytes: len(message), Commit: commit}
	if o.running {
		o.deferred.bytes = append(o.deferred.bytes, message...)
		o.deferred.spans = AppendSpan(o.deferred.spans, span)
		o.disturbed.Store(true)
	} else {
		o.hold(message, []Span{span}, len(message) > chunkBytes, false)
	}
	message[0] = kind // for the next subscriber
	return !o.over(limit), o.account()
}

// hold keeps output until its commits succeed. It writes at once only if direct: short pushes
// are left for Drain, which takes many in one write. If the bytes are ours to keep, it does not copy them.
func (o *Outbox) hold(bytes []byte, spans []Span, direct, ours bool) {
	switch {
	case len(o.held.spans) == 0 && len(spans) == 1 && spans[0].Commit == nil:
		o.emit(bytes, direct, ours)
		return
	case len(o.held.spans) == 0 && ours:
		o.held.bytes = bytes
	default:
		o.held.bytes = append(o.held.bytes, bytes...)
	}
	for _, span := range spans {
		o.held.spans = AppendSpan(o.held.spans, span)
	}
	if !o.following {
		o.release()
	}
}

func (o *Outbox) committed() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.following = false
	if !o.aborted {
		o.release()
		o.account()
		o.wakeIfFinishing()
	}
}

// release emits the held output up to the first commit that is still open, and follows that.
func (o *Outbox) release() {
	bytes, spans, ready := o.held.bytes, o.held.spans, 0
	for ; len(spans) > 0; spans = spans[1:] {
		span := spans[0]
		if span.Commit != nil && span.Commit.Follow(o.committed) {
			o.following = true
			break
		}
		if _, err := span.Commit.Outcome(); err != nil && span.Partial {
			o.abort()
			return
		} else if err != nil {
			var failures resp.Writer
			for range span.Replies {
				failures.Error(string(command.ReplyFor(err)))
			}
			o.emit(bytes[:ready], true, false)
			o.emit(failures.Bytes(), true, false)
			bytes, ready = bytes[ready+span.Bytes:], 0
		} else {
			ready += span.Bytes
		}
	}
	o.emit(bytes[:ready], true, len(spans) == 0 && cap(o.held.bytes) > chunkBytes)
	switch {
	case len(spans) > 0:
		o.held = output{bytes[ready:], spans}
	case cap(o.held.bytes) <= chunkBytes:
		o.held = output{o.held.bytes[:0], o.held.spans[:0]}
	default:
		o.held = output{}
	}
}

// emit sends bytes that are free to leave. If they are ours to keep, it does not copy them.
func (o *Outbox) emit(bytes []byte, direct, ours bool) {
	if direct && len(o.queue.chunks) == 0 && len(bytes) > 0 {
		n := o.Transport.TryWrite(bytes)
		bytes, o.writtenBytes = bytes[n:], o.writtenBytes+n
		o.writes += min(n, 1)
	}
	if len(bytes) == 0 {
		return
	}
	o.queue.add(bytes, ours)
	if o.queue.bytes == len(bytes) {
		o.Transport.Wake()
	}
}

// Drain passes queued output to write, until it takes less than it is given. Only one goroutine may call it at a time.
func (o *Outbox) Drain(write func([]byte) int) State {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue.chunks) > 0 {
		// The chunk stays in the queue while it is being written, so that emit does not write past it.
		chunk := o.queue.chunks[0]
		o.mu.Unlock()
		n := write(chunk)
		o.mu.Lock()
		if o.aborted {
			break
		}
		o.writes += min(n, 1)
		o.writtenBytes += n
		o.queue.drop(n)
		o.account()
		if n < len(chunk) {
			return Stalled
		}
	}
	if o.aborted || o.finishing && !o.running && len(o.held.spans) == 0 {
		return Finished
	}
	return Drained
}

// Finish has the connection closed once its output has left.
func (o *Outbox) Finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.finishing {
		o.finishing = true
		o.Transport.Wake()
	}
}

func (o *Outbox) wakeIfFinishing() {
	if o.finishing {
		o.Transport.Wake()
	}
}

// Abort has the connection closed at once. TryWrite is never called afterwards.
func (o *Outbox) Abort() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.abort()
}

func (o *Outbox) abort() {
	if !o.aborted {
		o.aborted, o.finishing = true, true
		o.deferred, o.held, o.queue = output{}, output{}, queue{}
		o.account()
		o.disturbed.Store(true)
		o.Transport.Abort()
	}
}

// SetProtocol says in which version later pushes are written.
func (o *Outbox) SetProtocol(protocol resp.Protocol) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.protocol = protocol
}

// LastCommit is what the last of the held output waits for.
func (o *Outbox) LastCommit() *store.Commit {
	o.mu.Lock()
	defer o.mu.Unlock()
	var last *store.Commit
	for _, span := range o.held.spans {
		last = cmp.Or(span.Commit, last)
	}
	return last
}
