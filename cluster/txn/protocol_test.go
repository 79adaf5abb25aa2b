package txn_test

import (
	"fmt"
	"strings"
	"testing"

	"gridis/cluster/txn"
)

func TestTheCoordinatorsSteps(t *testing.T) {
	yes, holds := txn.Vote{Outcome: txn.Succeeded}, txn.Vote{Outcome: txn.Succeeded, Intents: 1 << 7}
	no, silent := txn.Vote{Outcome: txn.Failed}, txn.Vote{Outcome: txn.Uncertain}
	for _, test := range []struct {
		name    string
		decider uint64
		cached  []uint64
		votes   [][]txn.Vote
		steps   string
		outcome txn.Outcome
	}{
		{"it only reads", 0, nil, [][]txn.Vote{{yes, yes, yes}}, "prepare[1 2 3]", txn.Succeeded},
		{"a read is not confirmed", 0, nil, [][]txn.Vote{{yes, silent, yes}}, "prepare[1 2 3] abort[1 2 3]", txn.Failed},
		{"one partition writes", 2, nil, [][]txn.Vote{{yes, yes, yes}, {yes}}, "prepare[1 2 3] decide[2]", txn.Succeeded},
		{"several write", 2, nil, [][]txn.Vote{{yes, holds, holds}, {yes}}, "prepare[1 2 3] decide[2] apply[2 3]", txn.Succeeded},
		{"an intent may be lost", 2, nil, [][]txn.Vote{{silent, yes, holds}}, "prepare[1 2 3] abort[1 2 3]", txn.Failed},
		{"the decider has lost its lead", 2, nil, [][]txn.Vote{{holds, yes, yes}, {no}}, "prepare[1 2 3] decide[2] abort[1 2 3]", txn.Failed},
		{"the decision may be lost", 2, nil, [][]txn.Vote{{holds, yes, yes}, {silent}}, "prepare[1 2 3] decide[2]", txn.Uncertain},
		{"near caches come first", 2, []uint64{1, 3}, [][]txn.Vote{{yes, yes}, {yes, yes, yes}, {yes}}, "invalidate[1 3] prepare[1 2 3] decide[2]", txn.Succeeded},
		{"they may not have been told", 0, []uint64{3}, [][]txn.Vote{{silent}}, "invalidate[3] abort[1 2 3]", txn.Failed},
	} {
		c := txn.Coordinator{Members: []uint64{1, 2, 3}, Decider: test.decider, Cached: test.cached}
		var steps []string
		votes := append(test.votes, nil)
		for step, more := c.First(), true; more; step, more = c.Next(votes[len(steps)-1]) {
			steps = append(steps, fmt.Sprint(step.Action, step.Members))
		}
		if got := strings.ReplaceAll(strings.Join(steps, " "), " [", "["); got != test.steps || c.Outcome != test.outcome {
			t.Errorf("%s: got %s and outcome %d, want %s and %d", test.name, got, c.Outcome, test.steps, test.outcome)
		}
	}
}
