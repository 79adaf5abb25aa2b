package server

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A dealer shares the sockets among the loops that its scaler has in use.
//
// Each change of their number starts a new deal. A socket takes its turn in that when it is next served, so
// idle sockets cost nothing, and the busy ones are spread evenly. The loops themselves do the measuring, so an idle server does none.
type dealer struct {
	all     []*loop
	started time.Time
	deal    atomic.Pointer[deal]
	due     atomic.Int64 // the time.Duration of the next sample

	mu     sync.Mutex
	scaler scaler
	last   totals
}

type deal struct {
	loops []*loop
	turn  atomic.Uint32
}

func (d *deal) next() *loop { return d.loops[d.turn.Add(1)%uint32(len(d.loops))] }

// totals are since the start.
type totals struct {
	elapsed, busy, cpu time.Duration
	bytes              int64
}

// workload is a loop's running totals.
type workload struct {
	busy, bytes, polls atomic.Int64
	since              time.Duration // when the time that is not yet in busy began
}

func (d *dealer) now() time.Duration { return time.Since(d.started) }

// consider takes a sample if one is due.
func (d *dealer) consider(now time.Duration) {
	if len(d.all) == 1 || int64(now) < d.due.Load() || !d.mu.TryLock() {
		return
	}
	defer d.mu.Unlock()
	if int64(now) < d.due.Load() {
		return
	}
	d.due.Store(int64(now + sampleInterval))
	last, loops := d.last, d.scaler.loops()
	d.last = d.totals(now)
	length := now - last.elapsed
	d.scaler.observe(sample{
		length:         length,
		busy:           (d.last.busy - last.busy).Seconds() / length.Seconds() / float64(loops),
		cores:          (d.last.cpu - last.cpu).Seconds() / length.Seconds(),
		bytesPerSecond: float64(d.last.bytes-last.bytes) / length.Seconds(),
	})
	if d.scaler.loops() != loops {
		d.deal.Store(&deal{loops: d.all[:d.scaler.loops()]})
	}
}

func (d *dealer) totals(now time.Duration) totals {
	var cpu unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &cpu) // every Linux has that clock
	t := totals{elapsed: now, cpu: time.Duration(cpu.Nano())}
	for _, l := range d.all {
		t.busy += time.Duration(l.busy.Load())
		t.bytes += l.bytes.Load()
	}
	return t
}
