package route

import (
	"slices"

	"gridis/cluster/txn"
	"gridis/command"
	"gridis/command/wire"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
	"gridis/tenant/fence"
	"gridis/tenant/intent"
)

// This file is what a transaction's coordinator and its branches say to each other. Any change here needs a new peer.Version.

// A step is what a branch is to do next.
type step struct {
	kind stepKind
	// silent says that no answer is wanted.
	silent bool
	// keep is how many of the branch's shares still stand.
	keep int

	// Of a stepReach:
	opens       bool
	waiting     txn.Waiting
	age         int64
	writes      bool
	need        fence.Footprint
	latches     store.Shards // never sent
	watch       watchRef
	checksWatch bool
	task        *task

	// Of the rest:
	action   txn.Action
	decider  intent.Name
	votes    txn.Vote
	messages []byte // all of the transaction's, to be sent if it commits
	// delivers holds the answer back until the member's pushes so far, the step's own too, have arrived.
	delivers bool
}

type stepKind uint8

const (
	stepReach    stepKind = iota // lock, and perhaps run a task
	stepCommit                   // as the transaction's only branch
	stepProtocol                 // an action of two-phase commit
	stepRollback
	stepLeave
)

// A task is a member's share of a command.
type task struct {
	kind                     taskKind
	words                    [][]byte
	shards                   store.Shards
	protocol                 resp.Protocol
	nested, retried, caching bool
	part                     string
	input                    []byte
}

type taskKind uint8

const (
	runHandler taskKind = iota
	runPart
	// These are in borrow.go.
	lendKeys
	runOnCopies
	adoptChanges
)

// An answer is what became of a step.
type answer struct {
	hindrance hindrance
	// failure is the task's error, or the text of a hindrance.
	failure   resp.Error
	dataBytes int64 // of a refusal
	dirty     bool  // a watched key has changed

	reply, output []byte
	wait          *command.Wait
	pinned        [][]byte
	written       store.Shards
	clears        bool
	unchecked     bool // it has changed entries that a constraint concerns
	cached        bool // near caches must drop keys before any branch unlocks
	denials       []acl.Denial

	messages []byte // that the step has caused, for the coordinator to keep in order
	changes  []byte // to copies

	vote txn.Vote
}

// A hindrance is a kind of obstacle, which ends a transaction's try.
type hindrance uint8

const (
	unhindered hindrance = iota
	notLed
	inUse
	fenced
	refused
	failed
)

var obstacles = [...]error{notLed: tenant.ErrNotLeader, inUse: txn.ErrInUse, fenced: txn.ErrFenced}

func hinderedBy(obstacle error) answer {
	if i := slices.Index(obstacles[:], obstacle); i >= 0 {
		return answer{hindrance: hindrance(i)}
	}
	return answer{hindrance: failed, failure: command.ReplyFor(obstacle)}
}

func (a *answer) obstacle() error {
	switch a.hindrance {
	case refused:
		return engine.Refusal{Reply: a.failure, DataBytes: a.dataBytes}
	case failed:
		return a.failure
	default:
		return obstacles[a.hindrance]
	}
}

var footprintFormat = wire.Opaque(fence.Footprint.Encode, fence.DecodeFootprint)

var stepFormat wire.Format[step] = func(c *wire.Coder, s *step) {
	wire.Int(c, &s.kind)
	wire.Bool(c, &s.silent)
	wire.Int(c, &s.keep)
	wire.Bool(c, &s.opens)
	wire.Int(c, &s.waiting)
	wire.Int(c, &s.age)
	wire.Bool(c, &s.writes)
	footprintFormat(c, &s.need)
	wire.Int(c, &s.watch.id)
	wire.Int(c, &s.watch.shards)
	wire.Bool(c, &s.checksWatch)
	wire.Pointer(taskFormat)(c, &s.task)
	wire.Int(c, &s.action)
	wire.Text(c, &s.decider.ID)
	wire.Int(c, &s.decider.Shard)
	voteFormat(c, &s.votes)
	wire.Bytes(c, &s.messages)
	wire.Bool(c, &s.delivers)
}

func taskFormat(c *wire.Coder, k *task) {
	wire.Int(c, &k.kind)
	wire.List(c, &k.words)
	wire.Int(c, &k.shards)
	wire.Int(c, &k.protocol)
	wire.Bool(c, &k.nested)
	wire.Bool(c, &k.retried)
	wire.Bool(c, &k.caching)
	wire.Text(c, &k.part)
	wire.Bytes(c, &k.input)
}

func voteFormat(c *wire.Coder, v *txn.Vote) {
	wire.Int(c, &v.Outcome)
	wire.Int(c, &v.Intents)
	wire.Bytes(c, &v.Cleared)
	wire.Int(c, &v.LastEvent)
}

var answerFormat wire.Format[answer] = func(c *wire.Coder, a *answer) {
	wire.Int(c, &a.hindrance)
	wire.Text(c, &a.failure)
	wire.Int(c, &a.dataBytes)
	wire.Bool(c, &a.dirty)
	wire.Bytes(c, &a.reply)
	wire.Bytes(c, &a.output)
	wire.Pointer(command.WaitFormat)(c, &a.wait)
	wire.List(c, &a.pinned)
	wire.Int(c, &a.written)
	wire.Bool(c, &a.clears)
	wire.Bool(c, &a.unchecked)
	wire.Bool(c, &a.cached)
	wire.Slice(denialFormat)(c, &a.denials)
	voteFormat(c, &a.vote)
	wire.Bytes(c, &a.messages)
	wire.Bytes(c, &a.changes)
}

func denialFormat(c *wire.Coder, d *acl.Denial) {
	wire.Int(c, &d.Reason)
	wire.Text(c, &d.Context)
	wire.Text(c, &d.Object)
	wire.Text(c, &d.User)
}
