package workload

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/anishathalye/porcupine"
)

// registers are string keys whose histories must be linearizable. No value is written twice.
type registers struct {
	run    *Run
	prefix string
	count  int
	// abridge, if not nil, turns a value that was read into the one that its write was recorded with.
	abridge func(string) string

	mu        sync.Mutex
	accesses  int
	histories map[string][]porcupine.Operation
}

// An access reads a register, replaces its value, or does both at once.
type access struct {
	wrote string // "" for a read
	saw   string // "" for no key
	blind bool   // what it saw is not known
}

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		a := input.(access)
		return a.blind || a.saw == state, cmp.Or(a.wrote, state.(string))
	},
}

func newRegisters(r *Run, prefix string, count int) *registers {
	return &registers{run: r, prefix: prefix, count: count, histories: map[string][]porcupine.Operation{}}
}

// pick moves on to new keys now and then, to keep their histories short.
func (rs *registers) pick(luck *rand.Rand) string {
	const perKey = 1000
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return fmt.Sprintf("%s:%d:%d", rs.prefix, rs.accesses/(perKey*rs.count), luck.IntN(rs.count))
}

// record leaves a write of unknown outcome open: it may take effect at any later time.
func (rs *registers) record(key string, a access, reply Reply) {
	if rs.abridge != nil && reply.OK() {
		a.saw = rs.abridge(a.saw)
	}
	op := porcupine.Operation{Input: a, Call: reply.Call, Return: reply.Return}
	switch {
	case reply.Outcome == Unknown && a.wrote != "":
		op.Return = math.MaxInt64
	case !reply.OK():
		return
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.histories[key] = append(rs.histories[key], op)
	rs.accesses++
}

func (rs *registers) get(c *Client, key string) Reply {
	reply := c.Do("GET", key)
	rs.record(key, access{saw: textOf(reply)}, reply)
	return reply
}

func (rs *registers) read(c *Client, luck *rand.Rand) { rs.get(c, rs.pick(luck)) }

// swap returns a step that sends a command which stores a value, and replies with the one before.
func (rs *registers) swap(command func(key, value string) []string) Step {
	return func(c *Client, luck *rand.Rand) {
		key, value := rs.pick(luck), rs.run.Unique()
		reply := c.Do(command(key, value)...)
		rs.record(key, access{wrote: value, saw: textOf(reply), blind: !reply.OK()}, reply)
	}
}

func textOf(reply Reply) string {
	if reply.IsNull() {
		return ""
	}
	return string(reply.Text)
}

// check ends each history with a read through every member.
func (rs *registers) check(*Client) {
	keys := slices.Sorted(maps.Keys(rs.histories))
	if len(keys) == 0 {
		rs.run.Failf("no request on %s:* succeeded", rs.prefix)
	}
	rs.run.EachMember(func(c *Client) {
		for _, key := range keys {
			reply := c.Must("GET", key)
			rs.record(key, access{saw: textOf(reply)}, reply)
		}
	})
	for _, key := range keys {
		history := withoutUnseen(rs.histories[key])
		if result := porcupine.CheckOperationsTimeout(register, history, 0); result != porcupine.Ok {
			rs.run.Failf("the history of %s is not linearizable: %s", key, firstFault(history))
		}
	}
}

// withoutUnseen drops the writes of unknown outcome that nobody saw. They might as well not have happened, and would only slow the search.
func withoutUnseen(history []porcupine.Operation) []porcupine.Operation {
	seen := map[string]bool{}
	for _, op := range history {
		seen[op.Input.(access).saw] = true
	}
	return slices.DeleteFunc(history, func(op porcupine.Operation) bool {
		return op.Return == math.MaxInt64 && !seen[op.Input.(access).wrote]
	})
}

// firstFault describes the last accesses that can be put in order, and the next, which cannot follow them.
func firstFault(history []porcupine.Operation) string {
	_, info := porcupine.CheckOperationsVerbose(register, history, 0)
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	next := -1
	for i, op := range history {
		if !slices.Contains(longest, i) && (next < 0 || op.Return < history[next].Return) {
			next = i
		}
	}
	var texts []string
	for _, i := range append(longest[max(len(longest)-3, 0):], next) {
		texts = append(texts, fmt.Sprintf("[%d,%d] %+v", history[i].Call, history[i].Return, history[i].Input))
	}
	return strings.Join(texts, ", then ")
}
