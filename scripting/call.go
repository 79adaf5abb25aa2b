package scripting

import (
	"gridis/resp"
	"gridis/scripting/sandbox"
	"gridis/store"
)

// Call is one request to run some code, in a transaction whose locks are held.
type Call struct {
	Invoker    Invoker
	Tx         *store.Tx
	Reply      *resp.Writer
	Limits     Limits
	Keys, Args [][]byte
	// ReadOnly is set by EVAL_RO and its like.
	ReadOnly bool
	// Full says that the tenant is out of memory.
	Full bool
	// Timer is nil unless one made the request.
	Timer *Timer
	// SpentMillis is how long earlier tries of a script's transaction have run.
	SpentMillis int64
}

// Timer is the run of a timer, as a processor sees it.
type Timer struct {
	Name     string
	Run, Due int64
}

// Invoker is the command that runs some code. Its clock moves on during long work.
type Invoker interface {
	store.Pacer
	// Run runs a command if the rules allow it, and reports whether it was one that writes. Its error is in the reply.
	// An error from Run, Peek, LockAll or BeforeIrreversible says that the run must stop at once, since its transaction is to start again.
	Run(words [][]byte, rules *Rules, reply *resp.Writer) (wrote bool, stop error)
	// Peek shows work an entry, wherever it is. Without contents, only its kind need be right.
	Peek(key []byte, contents bool, work func(*store.Entry)) (stop error)
	// LockAll widens the transaction to every shard.
	LockAll() (stop error)
	// BeforeIrreversible comes before an effect that a rollback would not undo.
	BeforeIrreversible() (stop error)
	// Strayed reports whether the run has needed more shards than those of the keys that it declared.
	Strayed() bool
	// Permits reports whether there is such a command, and whether the user may run it.
	Permits(words [][]byte) (known, permitted bool)
	// Words is the request that is being served.
	Words() [][]byte
	// Killed reports whether the server has closed the connection, as it does when it stops.
	Killed() bool
}

// Rules narrow which commands a run may use.
type Rules struct {
	ReadOnly bool
	// NoGrowth refuses commands that may use more memory. The Invoker clears it after a write, so that a run is not left half done.
	NoGrowth bool
	// Confined allows only commands that name all their keys, each of which must have the hash tag of Key, and those of the grid.
	Confined bool
	Key      []byte
}

// Limits bound a run.
type Limits struct {
	// MemoryBytes bounds each of the run's values, its changes, and its reply.
	sandbox.Limits
	ScriptMillis, ProcessorMillis int64
	// BusyMillis is when a script starts to turn other commands away. 0 is never.
	BusyMillis int64
	ReplyDepth int
}

// Relayed is a run's error that came from one of its commands, and was counted then.
type Relayed struct{ Reply resp.Error }

func (e Relayed) Error() string { return string(e.Reply) }

func (e Relayed) Unwrap() error { return e.Reply }
