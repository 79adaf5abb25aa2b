// Package scripting keeps one tenant's scripts, functions and processors, and runs them in the sandbox.
//
// Code changes only in a transaction that holds every shard, so whoever holds
// any shard may look it up with no further lock. Every run has a savepoint, and
// reaches the data only by running commands through its Invoker.
package scripting

import (
	"log/slog"
	"sync"
	"sync/atomic"

	"gridis/scripting/sandbox"
	"gridis/store"
)

// Options configures a Runtime.
type Options struct {
	Budget sandbox.Budget
	// BeginBusy has the commands that would wait for a long script turned away, until end.
	BeginBusy func(reason error) (end func())
	// Log takes what scripts pass to redis.log.
	Log *slog.Logger
	// Share, in a cluster, tells the other members' Scripts.Hear of a source that EVAL has brought.
	Share func(source string)
	// RedisVersion is three numbers with dots between.
	RedisVersion string
}

// Runtime is all the Lua of one tenant.
type Runtime struct {
	Scripts    Scripts
	Libraries  Libraries
	Processors Processors

	options Options
	hurried atomic.Bool
	busyMu  sync.Mutex
	busy    BusyRuns
}

// New returns a Runtime that holds no code.
func New(options Options) *Runtime {
	r := &Runtime{options: options}
	r.Scripts.attach(r)
	r.Libraries.attach(r)
	r.Processors.attach(r)
	return r
}

// Definitions is all that must be stored, by sort.
func (r *Runtime) Definitions() map[string]store.Definitions {
	return map[string]store.Definitions{
		r.Scripts.loaded.sort:      &r.Scripts.loaded,
		flushSort:                  &r.Scripts.flushes,
		r.Libraries.libraries.sort: &r.Libraries.libraries,
		r.Processors.heads.sort:    &r.Processors.heads,
		r.Processors.versions.sort: &r.Processors.versions,
	}
}

// IsPortable reports whether a sort goes in a backup as it is stored. Libraries go in as they do in an RDB file.
func IsPortable(sort string) bool { return sort != flushSort && sort != LibrarySort }

// Bytes is the memory that the code holds. It needs no lock.
func (r *Runtime) Bytes() int64 {
	return r.Scripts.Bytes() + r.Libraries.Bytes() + r.Processors.Bytes()
}

// Hurry says whether something waits for the tenant's locks that holds up other tenants meanwhile. If so, long runs are stopped.
func (r *Runtime) Hurry(on bool) { r.hurried.Store(on) }

// pool holds the idle machines of one kind. The garbage collector takes those that stay idle.
type pool struct {
	runtime *Runtime
	kind    kind
	idle    sync.Pool
}

func (p *pool) get() *machine {
	if m, found := p.idle.Get().(*machine); found {
		return m
	}
	return p.runtime.newMachine(p.kind)
}

func (p *pool) put(m *machine) {
	if !m.state.Spoiled() {
		p.idle.Put(m)
	}
}
