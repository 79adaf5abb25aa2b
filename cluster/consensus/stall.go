package consensus

import (
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"
)

// Progress says whether a leader answers the reads and writes that it has taken.
type Progress uint8

// The states, from best to worst.
const (
	Advancing Progress = iota
	// Stuck is a leader that has had requests waiting, and has answered none, for stuckAfter.
	Stuck
	// Hung is the same for hungAfter, in which time no voter was catching up that the requests may have needed.
	// Only a leader whose loop has stopped gets so far: see abandonStalled.
	Hung
)

const (
	stuckAfter   = 3 * time.Second // longer than it takes a leader without a quorum to step down
	abandonAfter = 10 * time.Second
	hungAfter    = time.Minute
)

// A stall is a time in which proposals wait and none is settled.
type stall struct {
	oldest             uint64 // the sequence of the proposal that holds up the rest, or 0
	began, lastCatchUp time.Time
}

// Progress must be called regularly, since a stall counts from the call that first sees it.
// It does not depend on the loop, which may be what is stuck.
func (g *Group) Progress() Progress {
	g.mu.Lock()
	defer g.mu.Unlock()
	now, oldest := time.Now(), g.settled.Load()+1
	switch {
	case oldest > g.sequence:
		return Advancing
	case oldest != g.stall.oldest:
		g.stall = stall{oldest, now, now}
	case g.catchingUp.Load():
		g.stall.lastCatchUp = now
	}
	switch {
	case now.Sub(g.stall.lastCatchUp) >= hungAfter:
		return Hung
	case now.Sub(g.stall.began) >= stuckAfter:
		return Stuck
	}
	return Advancing
}

// abandonStalled ends the leader epoch once its oldest proposal has made no progress for abandonAfter, so that
// its clients are answered. The loop calls it at each tick.
func (r *replica) abandonStalled() {
	if len(r.proposals) == 0 {
		return
	}
	oldest := r.proposals[0]
	oldest.idleTicks++
	if oldest.idleTicks >= int(abandonAfter/tick) {
		r.multi.options.Logger.Warn("a leader has committed nothing for too long, and gives up its requests", "group", r.number)
		r.endEpoch()
	}
}

// hasVoterCatchingUp reports whether a live voter is being probed or sent a snapshot, which a restart would only begin again.
func (r *replica) hasVoterCatchingUp() (found bool) {
	r.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		found = found || progress.State != tracker.StateReplicate && slices.Contains(r.confState.Voters, id) && r.isLive(id)
	})
	return found
}
