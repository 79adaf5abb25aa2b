package consensus

import (
	"encoding/binary"
	"runtime"
	"slices"
	"time"

	"go.etcd.io/raft/v3"

	"gridis/store"
)

// leadership is a replica's state during one leader epoch: a period, within one Raft term, in
// which it accepts proposals.
type leadership struct {
	term      uint64      // the epoch's Raft term, or 0 outside an epoch
	proposals []*proposal // sealed and unsettled, in order; Raft has been given all of proposals[:proposed]
	proposed  int
	reads     uint64

	transferee   uint64 // the replica that leadership is being transferred to, or 0
	drained      bool   // the state machine has stopped serving, so the transfer may go ahead
	confChangeAt time.Time
}

// updateEpoch begins or ends a leader epoch to match Raft's state. One begins only when the whole log has been
// delivered to the worker, so that the state machine is up to date before it serves.
func (r *replica) updateEpoch() {
	status := r.node.BasicStatus()
	leads := status.RaftState == raft.StateLeader
	r.leads.Store(leads)
	if r.term != 0 && (!leads || status.GetTerm() != r.term) {
		r.endEpoch()
	}
	if r.term != 0 || !leads || status.LeadTransferee != 0 || r.node.HasReady() {
		return
	}
	if last, _ := r.log.LastIndex(); last != r.delivered {
		return
	}
	epoch := r.multi.serial.Add(1)
	r.term = status.GetTerm()
	r.mu.Lock()
	r.leaderEpoch = epoch
	r.mu.Unlock()
	r.worker.tasks.put(func() { r.startLeading(epoch) })
}

// endEpoch ends any leader epoch, fails its unsettled proposals with ErrDeposed, and has the worker stop serving. It
// does not change the replica's role in Raft.
func (g *Group) endEpoch() {
	var proposals []*proposal
	if r := g.replica; r != nil {
		proposals, r.leadership = r.proposals, leadership{reads: r.reads}
		r.mayHaveReady = true
	}
	g.mu.Lock()
	proposals = append(proposals, g.sealed...)
	if g.open != nil {
		proposals = append(proposals, g.open)
	}
	g.leaderEpoch, g.open, g.sealed = 0, nil, nil
	g.settled.Store(g.sequence)
	g.dirty = g.dirty || slices.ContainsFunc(proposals, func(f *proposal) bool { return len(f.data) > 0 })
	g.mu.Unlock()
	g.worker.tasks.put(g.stopLeading)
	for _, f := range proposals {
		f.commit.Settle(ErrDeposed)
	}
}

// proposeSealed seals the open proposal, and gives Raft the sealed ones in order, up to the first whose
// before commit is unsettled.
func (r *replica) proposeSealed() {
	reading := slices.ContainsFunc(r.proposals, func(f *proposal) bool { return !f.logged && !f.confirmed })
	r.mu.Lock()
	sealed := r.sealed
	// A proposal of reads stays open while an earlier ReadIndex is unanswered, so that more reads share the next.
	r.sealed = nil
	if r.open != nil && (r.open.logged || !reading) {
		sealed, r.open = append(sealed, r.open), nil
	}
	r.mu.Unlock()
	for _, f := range sealed {
		f.before, f.after = r.machine.Seal()
		for _, condition := range [...]*store.Commit{f.before, f.after} {
			if condition != nil {
				condition.Follow(r.wake)
			}
		}
		r.proposals = append(r.proposals, f)
	}
	for r.proposed < len(r.proposals) {
		f := r.proposals[r.proposed]
		settled, err := f.before.Outcome()
		if !settled {
			return
		}
		// Proposed in a later term, the entry could follow entries of another leader that the
		// state machine has not applied.
		if err != nil || r.node.BasicStatus().GetTerm() != r.term || r.propose(f) != nil {
			r.endEpoch()
			return
		}
		if f.proposed < f.entries {
			return // confirmEntry asks for its next pieces
		}
		r.proposed++
	}
}

func (r *replica) propose(f *proposal) error {
	if f.logged {
		return r.proposeEntries(f)
	}
	if r.node.BasicStatus().RaftState != raft.StateLeader {
		return raft.ErrProposalDropped // a follower would forward the ReadIndex to the new leader
	}
	r.reads++
	f.readNumber = r.reads
	r.askReadIndex(f)
	return nil
}

// proposeEntries gives Raft a proposal's entry, or as many of its pieces as may go now.
func (r *replica) proposeEntries(f *proposal) error {
	if f.stamped == nil {
		f.stamped = r.machine.Stamp(f.data)
		f.entries = (len(f.stamped) + PieceBytes - 1) / PieceBytes
		r.slowWriters(len(f.stamped))
	}
	for ; f.proposed < min(f.entries, f.committed+piecesAhead); f.proposed++ {
		data := f.stamped
		if f.entries > 1 {
			data = encodePiece(data, f.proposed*PieceBytes, len(data))
		}
		if err := r.node.Propose(data); err != nil {
			return err
		}
	}
	return nil
}

func (r *replica) askReadIndex(f *proposal) {
	r.node.ReadIndex(binary.BigEndian.AppendUint64(nil, f.readNumber))
}

// retryReads asks again for the reads that are unconfirmed, because Raft may never answer a ReadIndex.
// It forgets one whose heartbeat is out when the last other voter is removed. It needs updateEpoch to have just run.
func (r *replica) retryReads() {
	for _, f := range r.proposals[:r.proposed] {
		if !f.logged && !f.confirmed {
			r.askReadIndex(f)
		}
	}
}

// confirmEntry matches a committed entry with the oldest unconfirmed proposal, and returns all of that proposal's data.
// It returns nil if the entry was not proposed in this epoch, and so has yet to be applied here.
func (r *replica) confirmEntry(p position) []byte {
	at := slices.IndexFunc(r.proposals, func(f *proposal) bool { return f.committed < f.proposed })
	if at < 0 || p.term != r.term {
		return nil
	}
	f := r.proposals[at]
	f.committed++
	f.idleTicks = 0
	f.confirmed, f.position = f.committed == f.entries, p
	if f.proposed < f.entries {
		r.wake()
	}
	if f.committed == piecesAhead && len(f.stamped) >= hugeBytes {
		// The collector last ran while the request's own copies were live, and would let the pieces pile up to twice those.
		go runtime.GC()
	}
	return f.stamped
}

func (r *replica) confirmRead(context []byte) {
	for _, f := range r.proposals[:r.proposed] {
		if !f.logged && f.readNumber == binary.BigEndian.Uint64(context) {
			f.confirmed = true
			r.wake() // to propose the reads that have gathered meanwhile
		}
	}
}

// settleCommitted settles the confirmed proposals in order, which lets their replies leave. During a leadership
// transfer, it tells Raft to transfer once no proposal is left.
func (r *replica) settleCommitted() {
	for len(r.proposals) > 0 && r.proposals[0].confirmed {
		f := r.proposals[0]
		if settled, _ := f.after.Outcome(); !settled {
			return
		}
		r.proposals[0], r.proposals, r.proposed = nil, r.proposals[1:], r.proposed-1
		r.settled.Store(f.sequence)
		f.commit.Settle(nil)
	}
	if !r.drained || len(r.proposals) > 0 {
		return
	}
	r.mu.Lock()
	idle := r.open == nil && r.sealed == nil
	r.mu.Unlock()
	if transferee := r.transferee; idle {
		r.endEpoch()
		r.node.TransferLeader(transferee)
		r.multi.tasks.wake()
	}
}

// transferLeadership starts a transfer, by having the worker drain the state machine and stop serving, so that no
// request fails. settleCommitted finishes it. If the drain fails, the transfer is called off.
func (r *replica) transferLeadership(transferee uint64) {
	r.transferee = transferee
	r.mu.Lock()
	epoch := r.leaderEpoch
	r.mu.Unlock()
	r.worker.tasks.put(func() {
		drained := r.machine.Drain()
		if drained {
			r.machine.StopLeading(MemberOf(transferee))
			r.multi.options.Changed()
		}
		r.multi.tasks.put(func() {
			r.mu.Lock()
			same := r.leaderEpoch == epoch
			r.mu.Unlock()
			if same && !drained {
				r.transferee = 0
			} else if same {
				r.drained = true
				r.wake()
			}
		})
	})
}
