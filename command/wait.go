package command

import (
	"runtime"
	"slices"
	"time"
)

// host is the one place where a client waits or runs long. It implements store.Host.
type host struct{ *Client }

func (h host) Now() int64 { return h.work.meter.unixMilli }

func (h host) HandOver() {
	h.timeRunningCalls()
	if !h.handedOver {
		h.handedOver = true
		h.transport.HandOver()
	}
}

// Pace hands over after a millisecond, and yields after each one more.
func (h host) Pace() {
	h.timeRunningCalls()
	m := &h.work.meter
	if now := m.read(); now-m.paced >= time.Millisecond {
		m.paced = now
		h.HandOver()
		runtime.Gosched()
	}
}

// Sleep waits, holding no lock, and reports false if the connection is closing.
func (cl *Client) Sleep(d time.Duration) bool {
	host{cl}.HandOver()
	time.Sleep(d)
	cl.skipMeter()
	return cl.outbox.begin()
}

// whileParked sends the earlier replies, and lets pushes through, for as long as wait takes.
func (cl *Client) whileParked(wait func()) {
	host{cl}.HandOver()
	cl.settleMeter()
	cl.parked = true
	if cl.flush(true); cl.shadow != nil {
		cl.shadow.sayParked()
	}
	wait()
	cl.parked, cl.work.waitingSince = false, time.Time{}
	cl.outbox.begin()
	cl.skipMeter()
}

func (cl *Client) sitOutPause(s *Spec) error {
	writes := func(r Request) bool { return r.Spec.Is(Write | MayReplicate) }
	held := writes(Request{Spec: s}) || s.id == "exec" && cl.Multi != nil && slices.ContainsFunc(cl.Multi.Queue, writes)
	for over := cl.tenant.Pause.Holds(held); over != nil; over = cl.tenant.Pause.Holds(held) {
		cl.whileParked(func() {
			select {
			case <-over:
			case <-cl.gone:
				cl.closing = true
			}
		})
		if cl.closing {
			return errSilent
		}
	}
	return nil
}
