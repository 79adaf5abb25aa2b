package consensus

import (
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
)

// Until a follower that is behind has answered, Raft sends it the same entries again for
// every heartbeat, and reads make hundreds of heartbeats a second. Encoding the copies can
// keep the loop from its ticks for longer than an election takes, so they are dropped.
const resendAfter = electionTicks * tick / 2

// probes remembers the last MsgApp with entries that each follower was sent.
type probes map[uint64]probe

type probe struct {
	term, after uint64
	sent        time.Time
}

// repeats reports whether m repeats entries that were sent less than resendAfter ago. If not, it records m as sent.
func (ps probes) repeats(m *pb.Message) bool {
	if len(m.Entries) == 0 {
		return false
	}
	last := ps[m.GetTo()]
	if last.term == m.GetTerm() && last.after == m.GetIndex() && time.Since(last.sent) < resendAfter {
		return true
	}
	ps[m.GetTo()] = probe{m.GetTerm(), m.GetIndex(), time.Now()}
	return false
}
