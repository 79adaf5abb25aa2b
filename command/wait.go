package command

import (
	"runtime"
	"slices"
	"time"

	"gridis/store"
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

// mayWrite reports whether CLIENT PAUSE WRITE holds a request back.
func (cl *Client) mayWrite(r Request) bool {
	onlyReads := false
	if r.Spec.OnlyReads != nil {
		// While a script holds up the tenant there is no telling, so the request counts as a write.
		_ = cl.tx.Run(store.AllShards, func() { onlyReads = r.Spec.OnlyReads(cl.tenant, r.Args()) })
	}
	return r.Spec.Is(Write|MayReplicate) && !onlyReads
}

func (cl *Client) sitOutPause(r Request) error {
	held := cl.mayWrite(r) || r.Spec.id == "exec" && cl.Multi != nil && slices.ContainsFunc(cl.Multi.Queue, cl.mayWrite)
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
