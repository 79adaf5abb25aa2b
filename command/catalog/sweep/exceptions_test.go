package sweep_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gridis/command/commandtest"
)

// An exception is a difference that the manual allows.
type exception struct {
	// page is the file under docs that has the words says.
	page, says string
	// commands, if given, are those that it is for, between commas. Each must need it.
	commands string
	when     func(trial) bool
	// allows says what the difference may be. Any other is still a fault.
	allows func(*difference) bool
}

const asRedis = "gives the replies and error texts of Redis 8.8"

// exceptions is all of them.
var exceptions = []*exception{
	// On one node, between a route and the direct one.
	{page: "compatibility.md", says: asRedis, commands: "MONITOR, SSUBSCRIBE",
		when: onOneNode(inMulti), allows: refusal("DENY BLOCKING")},
	{page: "compatibility.md", says: asRedis, commands: "APPEND",
		when: onOneNode(inScript), allows: refusal("ERR ACL failure in script")},
	{page: "compatibility.md", says: "| `CLIENT REPLY` in `MULTI` | An error |", commands: "CLIENT REPLY",
		when: onOneNode(inMulti), allows: refusal("not allowed inside a transaction")},
	{page: "timers.md", says: "or an entry fails", commands: "INVOKE.KEYS, INVOKE.ALL",
		when: onOneNode(inTimer), allows: otherReply("-ERR failed for 1 of the entries…")},
	{page: "aggregation.md", says: "A transaction, a script or a timer cannot open or read a cursor", commands: "FT.AGGREGATE",
		when: func(tr trial) bool { return tr.setup == oneNode && tr.route.nested }, allows: refusal("WITHCURSOR cannot be used")},

	// Between any cluster and one node.
	{page: "cluster.md", says: "`GRID.MEMBERS` and `GRID.PARTITIONS` show who holds what", commands: "GRID.MEMBERS, GRID.PARTITIONS",
		when: inCluster, allows: otherReply("[…]")},
	{page: "cluster.md", says: "`GRID.REMOVE id`, or its address", commands: "GRID.REMOVE",
		when: inCluster, allows: refusal("no member has the id")},
	{page: "cluster.md", says: "| `WAIT` | Counts followers that have synced the writes", commands: "WAIT",
		when: inCluster, allows: otherReply("1", "2")},
	{page: "cluster.md", says: "Cannot mix data with changes to definitions, or with commands about the connection", commands: "CONFIG SET, CLIENT SETNAME",
		when: inOwnTransaction, allows: refusal("cannot share a transaction with data")},
	{page: "cluster.md", says: "is sent an invalidation for a key that it writes and then reads", commands: "MULTI",
		when: func(tr trial) bool { return tr.setup.spread && tr.route == tracked }, allows: func(d *difference) bool { return d.isOnlyIn(trackedKeys) }},
}

func onOneNode(r *route) func(trial) bool {
	return func(tr trial) bool { return tr.setup == oneNode && tr.route == r }
}

func inCluster(tr trial) bool        { return tr.setup.clustered }
func inOwnTransaction(tr trial) bool { return inCluster(tr) && tr.sample.runs("MULTI") }

// refusal allows the first reply that differs to be an error that has some text. What was refused must have done nothing.
func refusal(text string) func(*difference) bool {
	return func(d *difference) bool {
		for i, reply := range d.got.lines[replies] {
			if reply != d.want.lines[replies][i] {
				return isError(reply) && strings.Contains(reply, text) && (d.got.isSilent() || writesAnyway(d.sample))
			}
		}
		return false
	}
}

// writesAnyway reports whether a sample may write although one of its commands is refused:
// by another command, by its waker, or earlier in a script.
func writesAnyway(s *sample) bool {
	isOneTransaction := len(s.steps) == 1 || s.steps[0].Spec.Name == "MULTI"
	return !isOneTransaction || len(s.waker) > 0 || s.runs("EVAL")
}

// otherReply allows only the reply to differ, and to match one of some patterns.
func otherReply(patterns ...string) func(*difference) bool {
	return func(d *difference) bool {
		return d.isOnlyIn(replies) && slices.ContainsFunc(patterns, func(pattern string) bool { return commandtest.Matches(pattern, d.got.lines[replies][0]) })
	}
}

// A need is an exception, for one of its commands if it names any.
type need struct {
	*exception
	command string
}

func allNeeds() (needs []need) {
	for _, e := range exceptions {
		for name := range strings.SplitSeq(e.commands, ", ") {
			needs = append(needs, need{e, name})
		}
	}
	return needs
}

// covers reports whether a trial is one for which the exception is made.
func (n need) covers(tr trial) bool {
	return (n.command == "" || tr.sample.runs(n.command)) && n.when(tr)
}

func TestTheManualStatesEveryException(t *testing.T) {
	for _, e := range exceptions {
		page, err := os.ReadFile(filepath.Join("../../../docs", e.page))
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(strings.Join(strings.Fields(string(page)), " "), e.says) {
			t.Errorf("docs/%s does not say %q", e.page, e.says)
		}
	}
}
