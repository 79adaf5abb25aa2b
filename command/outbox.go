package command

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"gridis/conf"
	"gridis/resp"
	"gridis/store"
)

// Output is the state in which Drain leaves a client's output.
type Output uint8

// The states.
const (
	Drained  Output = iota // nothing is ready to write
	Stalled                // write did not take everything
	Finished               // there will be no more: close the connection
)

const (
	chunkBytes = 64 << 10
	// A buffer larger than this is never reused, so the outbox may keep it uncopied.
	maxReusedBytes = 1 << 20
)

// A parcel is a stretch of output that waits for one commit.
type parcel struct {
	size    int
	commit  *store.Commit
	replies int // each becomes an error if the commit fails; pushes are just dropped
}

func appendParcel(parcels []parcel, p parcel) []parcel {
	if last := len(parcels) - 1; last >= 0 && parcels[last].commit == p.commit {
		parcels[last].size += p.size
		parcels[last].replies += p.replies
		return parcels
	}
	return append(parcels, p)
}

type shipment struct {
	bytes   []byte
	parcels []parcel
}

// outbox is a client's output, which passes through up to three stages.
//
// A push that comes while a command runs is deferred until that command's reply
// has gone ahead of it, so an invalidation never overtakes the value that it
// concerns. Output is held, in order, until the commits that it shows have
// succeeded. What the socket will not take at once is queued.
type outbox struct {
	transport Transport
	disturbed atomic.Bool // there are deferred pushes, or the client was killed

	mu          sync.Mutex
	deferred    shipment
	held        shipment
	following   bool // the first held parcel's commit will call us
	queue       [][]byte
	queuedBytes int
	spare       []byte
	pushedBytes int // since takePushedBytes

	protocol  resp.Protocol
	running   bool // a command is
	finishing bool
	aborted   bool
	softSince time.Time
}

// begin defers pushes until the next send. It reports false if the connection is closing.
func (o *outbox) begin() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.running = o.running || !o.finishing
	return !o.finishing
}

// send reports false if the client has been killed.
func (o *outbox) send(replies []byte, parcels []parcel, idle bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.aborted {
		return false
	}
	o.running = !idle
	o.ship(shipment{replies, parcels}, true)
	if o.disturbed.Load() {
		o.ship(o.deferred, false)
		o.deferred = shipment{}
		o.disturbed.Store(false)
	}
	o.wakeIfFinishing()
	return true
}

// push reports false if the message takes the client past its limit.
func (o *outbox) push(message []byte, commit *store.Commit, limit conf.OutputLimit) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.aborted || o.finishing {
		return true
	}
	o.pushedBytes += len(message)
	if message[0] == byte(resp.TypePush) && o.protocol == resp.RESP2 {
		message[0] = byte(resp.TypeArray)
		defer func() { message[0] = byte(resp.TypePush) }()
	}
	if p := (parcel{size: len(message), commit: commit}); o.running {
		o.deferred.bytes = append(o.deferred.bytes, message...)
		o.deferred.parcels = appendParcel(o.deferred.parcels, p)
		o.disturbed.Store(true)
	} else {
		o.ship(shipment{message, []parcel{p}}, false)
	}
	return !o.over(limit)
}

// ship writes at once only if direct: pushes are left for Drain, which takes many in one write.
func (o *outbox) ship(s shipment, direct bool) {
	if len(o.held.parcels) == 0 && len(s.parcels) == 1 && s.parcels[0].commit == nil {
		o.emit(s.bytes, direct, direct && cap(s.bytes) > maxReusedBytes)
		return
	}
	o.held.bytes = append(o.held.bytes, s.bytes...)
	for _, p := range s.parcels {
		o.held.parcels = appendParcel(o.held.parcels, p)
	}
	if !o.following {
		o.release()
	}
}

func (o *outbox) committed() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.following = false; !o.aborted {
		o.release()
		o.wakeIfFinishing()
	}
}

// release emits the held output up to the first commit that is still open, and follows that.
func (o *outbox) release() {
	bytes, parcels, ready := o.held.bytes, o.held.parcels, 0
	for ; len(parcels) > 0; parcels = parcels[1:] {
		p := parcels[0]
		if p.commit != nil && p.commit.Follow(o.committed) {
			o.following = true
			break
		}
		if _, err := p.commit.Outcome(); err != nil {
			var failures resp.Writer
			for range p.replies {
				failures.Error(string(ReplyFor(err)))
			}
			o.emit(bytes[:ready], true, false)
			o.emit(failures.Bytes(), true, false)
			bytes, ready = bytes[ready+p.size:], 0
		} else {
			ready += p.size
		}
	}
	o.emit(bytes[:ready], true, false)
	if len(parcels) == 0 && cap(o.held.bytes) <= chunkBytes {
		o.held = shipment{o.held.bytes[:0], o.held.parcels[:0]}
	} else if len(parcels) == 0 {
		o.held = shipment{}
	} else {
		o.held = shipment{bytes[ready:], parcels}
	}
}

// emit sends bytes that are free to leave. If they are ours to keep, it does not copy them.
func (o *outbox) emit(bytes []byte, direct, ours bool) {
	if direct && len(o.queue) == 0 && len(bytes) > 0 {
		bytes = bytes[o.transport.TryWrite(bytes):]
	}
	if len(bytes) == 0 {
		return
	}
	o.queuedBytes += len(bytes)
	switch last := len(o.queue) - 1; {
	case ours:
		o.queue = append(o.queue, bytes)
	case last >= 0 && len(o.queue[last])+len(bytes) <= chunkBytes:
		o.queue[last] = append(o.queue[last], bytes...)
	default:
		o.queue, o.spare = append(o.queue, append(o.spare, bytes...)), nil
	}
	if o.queuedBytes == len(bytes) {
		o.transport.Wake()
	}
}

// drain leaves a chunk in the queue while it is being written, so that emit does not write past it.
func (o *outbox) drain(write func([]byte) int) Output {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 {
		chunk := o.queue[0]
		o.mu.Unlock()
		n := write(chunk)
		o.mu.Lock()
		if o.aborted {
			break
		}
		o.queuedBytes -= n
		if whole := o.queue[0]; n < len(whole) {
			o.queue[0] = whole[n:]
		} else if o.queue[0] = nil; len(o.queue) > 1 {
			o.queue = o.queue[1:]
		} else if o.queue = o.queue[:0]; cap(whole) <= chunkBytes/4 {
			o.spare = whole[:0]
		}
		if n < len(chunk) {
			return Stalled
		}
	}
	if o.aborted || o.finishing && !o.running && len(o.held.parcels) == 0 {
		return Finished
	}
	return Drained
}

// finish has the connection closed once its output has left.
func (o *outbox) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.finishing {
		o.finishing = true
		o.transport.Wake()
	}
}

func (o *outbox) wakeIfFinishing() {
	if o.finishing {
		o.transport.Wake()
	}
}

// abort has the connection closed at once. TryWrite is never called afterwards.
func (o *outbox) abort() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.aborted {
		o.aborted, o.finishing = true, true
		o.deferred, o.held, o.queue, o.queuedBytes = shipment{}, shipment{}, nil, 0
		o.disturbed.Store(true)
		o.transport.Abort()
	}
}

func (o *outbox) setProtocol(protocol resp.Protocol) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.protocol = protocol
}

// backlog returns the bytes not yet written, and how many of those wait only for the peer.
func (o *outbox) backlog() (total, unread int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.unsent(), o.queuedBytes
}

// lastCommit is what the last of the held output waits for.
func (o *outbox) lastCommit() *store.Commit {
	o.mu.Lock()
	defer o.mu.Unlock()
	var last *store.Commit
	for _, p := range o.held.parcels {
		last = cmp.Or(p.commit, last)
	}
	return last
}

func (o *outbox) takePushedBytes() (n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, o.pushedBytes = o.pushedBytes, 0
	return n
}

func (o *outbox) isAborted() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.aborted
}

func (o *outbox) unsent() int { return o.queuedBytes + len(o.held.bytes) + len(o.deferred.bytes) }

func (o *outbox) exceeds(limit conf.OutputLimit) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.over(limit)
}

func (o *outbox) over(limit conf.OutputLimit) bool {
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
