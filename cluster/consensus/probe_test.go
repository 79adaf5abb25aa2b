package consensus

import (
	"testing"
	"testing/synctest"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
)

func TestEntriesAreNotSentAgainWhileTheyAreOnTheirWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := probes{}
		for _, step := range []struct {
			what            string
			wait            time.Duration
			to, term, after uint64
			entries         int
			repeats         bool
		}{
			{"the first", 0, 2, 1, 10, 5, false},
			{"the same", tick, 2, 1, 10, 5, true},
			{"the same and more", tick, 2, 1, 10, 6, true},
			{"only the commit index", 0, 2, 1, 10, 0, false},
			{"to another follower", 0, 3, 1, 10, 5, false},
			{"once they may have been lost", resendAfter - 2*tick, 2, 1, 10, 5, false},
			{"the next", 0, 2, 1, 15, 5, false},
			{"in a new term", 0, 2, 2, 15, 5, false},
		} {
			time.Sleep(step.wait)
			m := &pb.Message{To: &step.to, Term: &step.term, Index: &step.after, Entries: make([]*pb.Entry, step.entries)}
			if got := sent.repeats(m); got != step.repeats {
				t.Errorf("%s: repeats is %t", step.what, got)
			}
		}
	})
}
