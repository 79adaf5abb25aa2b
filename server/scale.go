package server

import "time"

// A scaler decides how many event loops are in use.
//
// Another loop pays only if there is a core for it, and work that does not need the same locks. Neither can be known in
// advance: a client on the same machine, a CPU quota and a hot key each make two loops slower than one. So the scaler
// tries. When the loops in use are all busy it doubles them, and it keeps that step only for as long as the server
// both serves more and gets more of the processor than it did before. After a step that fails at once, it waits longer for the next.
type scaler struct {
	most     int
	settling bool // the sockets are still moving after a change, so the next sample says nothing
	steps    []step
	backoff  time.Duration
	waiting  time.Duration // what is left of the backoff
}

// A sample is what the loops in use did in one interval.
type sample struct {
	length         time.Duration
	busy           float64 // their mean share of the time
	cores          float64 // that the process used
	bytesPerSecond float64 // of requests
}

type step struct {
	loops   int
	before  sample
	samples int // through which it has paid
	credit  int // how many poor samples in a row it may outlast, since one may be chance
}

const (
	sampleInterval         = 50 * time.Millisecond
	minBackoff, maxBackoff = 250 * time.Millisecond, 8 * time.Second
)

func (s *scaler) loops() int {
	if len(s.steps) == 0 {
		return 1
	}
	return s.steps[len(s.steps)-1].loops
}

func (s *scaler) observe(now sample) {
	const saturated, trialSamples, maxCredit = 0.95, 3, 2
	s.waiting = max(s.waiting-now.length, 0)
	if s.settling {
		s.settling = false
		return
	}
	if len(s.steps) > 0 {
		last := &s.steps[len(s.steps)-1]
		switch gains := now.gainsOn(last.before); {
		case gains:
			last.samples, last.credit = last.samples+1, min(last.credit+1, maxCredit)
		case last.credit > 0:
			last.credit--
			return
		default:
			if last.samples < trialSamples {
				s.backoff = min(max(2*s.backoff, minBackoff), maxBackoff)
				s.waiting = s.backoff
			}
			s.steps, s.settling = s.steps[:len(s.steps)-1], true
			return
		}
		if last.samples == trialSamples {
			s.backoff = 0
		}
	}
	if now.busy > saturated && s.waiting == 0 && s.loops() < s.most {
		s.steps = append(s.steps, step{loops: min(2*s.loops(), s.most), before: now})
		s.settling = true
	}
}

func (s sample) gainsOn(before sample) bool {
	return s.bytesPerSecond > 1.1*before.bytesPerSecond && s.cores > before.cores+0.25
}
