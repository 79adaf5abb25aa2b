package consensus

import (
	"encoding/binary"
	"slices"
	"time"

	"go.etcd.io/raft/v3"

	"gridis/store"
)

// leadership is a replica's spell of taking changes.
type leadership struct {
	term     uint64    // in which it began, or 0 if there is none
	flights  []*flight // in order, of which the first are launched
	launched int
	reads    uint64

	successor uint64 // the replica that is to lead instead, or 0
	drained   bool   // the machine has stopped serving for it
	changing  time.Time
}

// noteRole begins or ends a spell. One begins only once the machine will have applied the whole log.
func (r *replica) noteRole() {
	status := r.node.BasicStatus()
	leads := status.RaftState == raft.StateLeader
	if r.leads.Store(leads); r.term != 0 && (!leads || status.GetTerm() != r.term) {
		r.resign()
	}
	if r.term != 0 || !leads || status.LeadTransferee != 0 || r.node.HasReady() {
		return
	}
	if last, _ := r.log.LastIndex(); last != r.handed {
		return
	}
	lane := r.host.lanes.Add(1)
	r.term = status.GetTerm()
	r.mu.Lock()
	r.accepted = lane
	r.mu.Unlock()
	r.worker.tasks.put(func() { r.lead(lane) })
}

// resign ends any spell, and fails its flights.
func (g *Group) resign() {
	var flights []*flight
	if r := g.replica; r != nil {
		flights, r.leadership = r.flights, leadership{reads: r.reads}
		r.stirred = true
	}
	g.mu.Lock()
	if flights = append(flights, g.sealed...); g.open != nil {
		flights = append(flights, g.open)
	}
	g.accepted, g.open, g.sealed = 0, nil, nil
	g.settled.Store(g.sequence)
	g.tainted = g.tainted || slices.ContainsFunc(flights, func(f *flight) bool { return len(f.data) > 0 })
	g.mu.Unlock()
	g.worker.tasks.put(g.follow)
	for _, f := range flights {
		f.commit.Settle(ErrDeposed)
	}
}

// launch seals the open flight, and gives Raft those that may go.
func (r *replica) launch() {
	reading := slices.ContainsFunc(r.flights, func(f *flight) bool { return !f.logged && !f.confirmed })
	r.mu.Lock()
	sealed := r.sealed
	// Reads gather for as long as the last heartbeat is out.
	if r.sealed = nil; r.open != nil && (r.open.logged || !reading) {
		sealed, r.open = append(sealed, r.open), nil
	}
	r.mu.Unlock()
	for _, f := range sealed {
		f.before, f.after = r.machine.Seal(f.data)
		for _, condition := range [...]*store.Commit{f.before, f.after} {
			if condition != nil {
				condition.Follow(r.wake)
			}
		}
		r.flights = append(r.flights, f)
	}
	for r.launched < len(r.flights) {
		f := r.flights[r.launched]
		settled, err := f.before.Outcome()
		if !settled {
			return
		}
		// Outside its term, an entry could follow others that the machine has not seen.
		if err != nil || r.node.BasicStatus().GetTerm() != r.term || r.propose(f) != nil {
			r.resign()
			return
		}
		r.launched++
	}
}

func (r *replica) propose(f *flight) error {
	if f.logged {
		return r.node.Propose(r.machine.Stamp(f.data))
	}
	if r.node.BasicStatus().RaftState != raft.StateLeader {
		return raft.ErrProposalDropped // a follower would ask the next leader
	}
	r.reads++
	f.readNumber = r.reads
	r.askReadIndex(f)
	return nil
}

func (r *replica) askReadIndex(f *flight) {
	r.node.ReadIndex(binary.BigEndian.AppendUint64(nil, f.readNumber))
}

// retryReads asks again for the reads that are unconfirmed, because Raft may never answer a ReadIndex.
// It forgets one whose heartbeat is out when the last other voter is removed. It needs noteRole to have just run.
func (r *replica) retryReads() {
	for _, f := range r.flights[:r.launched] {
		if !f.logged && !f.confirmed {
			r.askReadIndex(f)
		}
	}
}

// confirmEntry reports whether an entry that has committed is a flight's.
func (r *replica) confirmEntry(p position) bool {
	at := slices.IndexFunc(r.flights[:r.launched], func(f *flight) bool { return f.logged && !f.confirmed })
	if at < 0 || p.term != r.term {
		return false
	}
	r.flights[at].confirmed, r.flights[at].position = true, p
	return true
}

func (r *replica) confirmRead(context []byte) {
	for _, f := range r.flights[:r.launched] {
		if !f.logged && f.readNumber == binary.BigEndian.Uint64(context) {
			f.confirmed = true
			r.wake() // for the reads that have gathered
		}
	}
}

// land settles the flights that have arrived, in order, and completes a hand-over once there are none.
func (r *replica) land() {
	for len(r.flights) > 0 && r.flights[0].confirmed {
		f := r.flights[0]
		if settled, _ := f.after.Outcome(); !settled {
			return
		}
		r.flights[0], r.flights, r.launched = nil, r.flights[1:], r.launched-1
		r.settled.Store(f.sequence)
		f.commit.Settle(nil)
	}
	if !r.drained || len(r.flights) > 0 {
		return
	}
	r.mu.Lock()
	idle := r.open == nil && r.sealed == nil
	r.mu.Unlock()
	if successor := r.successor; idle {
		r.resign()
		r.node.TransferLeader(successor)
		r.host.errands.ring()
	}
}

// handOver has the machine stop serving, so that no request fails when the successor takes over.
func (r *replica) handOver(successor uint64) {
	r.successor = successor
	r.mu.Lock()
	lane := r.accepted
	r.mu.Unlock()
	r.worker.tasks.put(func() {
		drained := r.machine.Drain()
		if drained {
			r.machine.Follow()
			r.host.options.Changed()
		}
		r.host.errands.put(func() {
			r.mu.Lock()
			same := r.accepted == lane
			r.mu.Unlock()
			if same && !drained {
				r.successor = 0
			} else if same {
				r.drained = true
				r.wake()
			}
		})
	})
}
