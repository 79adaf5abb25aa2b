package consensus

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
)

// All of a member's logs share one budget for the committed entries that stay in memory. A replica that needs an
// entry that has gone is sent a snapshot. It then needs all the entries since that snapshot, or it would be sent
// another, for ever. So those go last, and as they fill the budget the group's writers are slowed.
const (
	budgetsPerMaxMemory = 8
	minBudgetBytes      = 4 << 20
	unlimitedBudget     = 256 << 20 // without maxmemory

	maxWriteDelay = time.Second
)

// need says who may yet ask for an entry. Entries are dropped in this order.
type need int

const (
	neededByNone need = iota // as far as is known: a follower may become the leader of one that is behind
	neededByAbsent
	neededByLive
	neededByRestoring
	needs
)

// retention is the state of that budget. Only the loop changes it.
type retention struct {
	budget int
	added  int // since the last trim
	pinned int // the bytes that are needed by replicas that have been sent a snapshot

	kept      atomic.Int64
	unapplied atomic.Int64 // the sum over the groups
}

// A restore is a follower's way back by a snapshot. It lasts until the follower has caught up.
type restore struct {
	index uint64 // of the snapshot
	began time.Time
}

// KeptBytes is the memory that the log takes for replicas that are behind. It counts no more than the log's share of
// maxmemory, so that minBudgetBytes cannot leave a small member no room for data.
func (mr *MultiRaft) KeptBytes() int64 { return mr.retention.kept.Load() }

func (mr *MultiRaft) maxMemory() int {
	if mr.options.MaxMemory == nil {
		return 0
	}
	return int(mr.options.MaxMemory())
}

func (mr *MultiRaft) budget() int {
	if limit := mr.maxMemory(); limit != 0 {
		return max(limit/budgetsPerMaxMemory, minBudgetBytes)
	}
	return unlimitedBudget
}

// A neededLog is a log, and for each need the first entry that has a greater one.
type neededLog struct {
	*memoryLog
	until [needs]uint64
}

// trim drops entries until the logs are within the budget.
func (mr *MultiRaft) trim() {
	const maxUnneededBytes, maxAbsentBytes = 16 << 20, 64 << 20
	ret := &mr.retention
	ret.budget, ret.added = mr.budget(), 0
	logs, total := make([]neededLog, 0, len(mr.groups)), 0
	for _, g := range mr.groups {
		if r := g.replica; r != nil {
			logs, total = append(logs, neededLog{r.log, r.findNeeds()}), total+r.log.bytesFrom(0)
		}
	}
	slices.SortFunc(logs, func(a, b neededLog) int { return cmp.Compare(b.bytesFrom(0), a.bytesFrom(0)) })
	allowed := [needs]int{min(ret.budget/4, maxUnneededBytes), min(ret.budget/2, maxAbsentBytes), ret.budget, 2 * ret.budget}
	for level, bytes := range allowed {
		// Cut the large logs down to an even share first, so that a quiet group keeps its few entries.
		for _, floor := range [...]int{bytes / len(mr.groups), 0} {
			for _, l := range logs {
				total -= l.dropBefore(l.until[level], min(total-bytes, l.bytesFrom(0)-floor))
			}
		}
	}
	kept := 0
	ret.pinned = 0
	for _, l := range logs {
		// What a follower that is keeping up has yet to acknowledge would only make the limits on memory flicker.
		if behind := l.bytesFrom(l.until[neededByNone]); behind > PieceBytes || l.until[neededByNone] < l.until[neededByAbsent] {
			kept += behind
		}
		ret.pinned += l.bytesFrom(l.until[neededByLive])
	}
	if limit := mr.maxMemory(); limit != 0 {
		kept = min(kept, limit/budgetsPerMaxMemory)
	}
	ret.kept.Store(int64(kept))
}

// findNeeds returns neededLog.until. It also ends the restores that are over.
func (r *replica) findNeeds() (until [needs]uint64) {
	for i := range until {
		until[i] = math.MaxUint64
	}
	if r.node.BasicStatus().RaftState != raft.StateLeader {
		clear(r.restoring)
		return until
	}
	first, _ := r.log.FirstIndex()
	r.node.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		level, next := neededByLive, progress.Match+1
		restoring, isRestoring := r.restoring[id]
		switch {
		case id == r.id:
			return
		case !r.isLive(id):
			level = neededByAbsent
		case isRestoring && (progress.State != tracker.StateReplicate || r.log.bytesFrom(next) > PieceBytes):
			level, next = neededByRestoring, max(next, restoring.index+1)
		case next < first:
			// It will be sent the snapshot on disk, or if that is too old one that has yet to end.
			level, next = neededByRestoring, r.currentSnapshot().index+1
			if next < first {
				next = max(r.Applied()+1, first)
			}
		}
		if level != neededByRestoring {
			delete(r.restoring, id)
		}
		if next < first {
			return // no entry here is of any use to it
		}
		for lower := range level {
			until[lower] = min(until[lower], next)
		}
	})
	return until
}

func (r *replica) noteRestoring(m *pb.Message) {
	began := cmp.Or(r.restoring[m.GetTo()].began, time.Now())
	r.restoring[m.GetTo()] = restore{m.GetSnapshot().GetMetadata().GetIndex(), began}
}

// slowWriters accounts for a proposal of some bytes. While a replica's restore pins much of the budget, writers get a
// rate at which the rest would last as long again as the restore has so far.
func (r *replica) slowWriters(bytes int) {
	ret := &r.multi.retention
	if len(r.restoring) == 0 || ret.pinned < ret.budget/4 {
		return
	}
	now, horizon := time.Now(), time.Second
	for _, restoring := range r.restoring {
		horizon = max(horizon, now.Sub(restoring.began))
	}
	from := now
	if last := r.resumeAt.Load(); last != nil && last.After(now) {
		from = *last
	}
	delay := min(float64(horizon)*float64(bytes)/float64(max(ret.budget-ret.pinned, 1)), float64(maxWriteDelay))
	r.resumeAt.Store(new(now.Add(min(from.Sub(now)+time.Duration(delay), maxWriteDelay))))
}

// WriteDelay is how long a write should wait before it runs, so that a replica can catch up from a snapshot.
func (g *Group) WriteDelay() time.Duration {
	resumeAt := g.resumeAt.Load()
	if resumeAt == nil {
		return 0
	}
	delay := time.Until(*resumeAt)
	if delay <= 0 {
		g.resumeAt.CompareAndSwap(resumeAt, nil)
	}
	return delay
}

func (g *Group) addUnapplied(bytes int) {
	g.unapplied.Add(int64(bytes))
	g.multi.retention.unapplied.Add(int64(bytes))
}

// isSwamped reports whether a follower must take no more entries until its worker has applied some.
func (g *Group) isSwamped() bool {
	ret := &g.multi.retention
	return g.unapplied.Load() > PieceBytes && ret.unapplied.Load() > int64(ret.budget)
}
