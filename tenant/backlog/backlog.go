// Package backlog turns a tenant's transactions into the stream of commands that a Redis replica reads, and keeps the latest of it.
//
// PSYNC knows one order of writes, and counts it in bytes. So a Backlog is only on a member that leads all of a tenant
// in one partition, and ends when that no longer holds. The next has another ID, and its replicas start from a full copy.
package backlog

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"gridis/scripting"
	"gridis/store"
)

// Limits may change while a Backlog runs.
type Limits struct {
	// Bytes is how much is kept for replicas that have yet to come back, and Life for how long after the last has left.
	Bytes int
	Life  time.Duration
	// BehindBytes, unless 0, is how far a replica may fall behind, and Timeout how long it may be silent.
	BehindBytes int
	Timeout     time.Duration
	PingPeriod  time.Duration
}

// Options is what a Backlog needs from its tenant.
type Options struct {
	Store     *store.Store
	Limits    func() Limits
	Libraries func() map[string]string // the source of each, by name
	// Hold is told of the memory that the backlog holds, which it may refuse, and last of 0.
	Hold func(bytes int) bool
}

// ErrDetached says that a replica must connect again.
var ErrDetached = errors.New("the replica has fallen too far behind, or its backlog has ended")

const chunkBytes = 64 << 10

// Backlog is safe for concurrent use. Its mutex comes after the shards' locks.
type Backlog struct {
	// ID is the replication ID.
	ID string

	options Options
	ended   chan struct{}

	mu         sync.Mutex
	translator translator
	chunks     [][]byte // all but the last are full
	start, end int64    // the offsets before the first byte, and after the last
	written    int64    // the offset after the last command that changes something
	commit     *store.Commit
	grown      chan struct{} // is closed by the next bytes; nil while nobody waits
	libraries  map[string]string
	replicas   map[string]*replica
	acked      map[*func()]struct{}
	wanted     time.Time // when there was last a replica
	pinged     time.Time
}

// NewID returns 40 random hexadecimal digits, as Redis's IDs and marks have.
func NewID() string {
	var id [20]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

func start(options Options) *Backlog {
	b := &Backlog{
		ID: NewID(), options: options, ended: make(chan struct{}), libraries: options.Libraries(),
		replicas: map[string]*replica{}, acked: map[*func()]struct{}{}, wanted: time.Now(), pinged: time.Now(),
	}
	b.translator.selected, b.translator.marker = unselected, []byte(NewID())
	options.Store.Demand(store.Values)
	go b.maintain()
	return b
}

func (b *Backlog) hasEnded() bool {
	select {
	case <-b.ended:
		return true
	default:
		return false
	}
}

// End drops the backlog and its replicas.
func (b *Backlog) End() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stop()
}

func (b *Backlog) stop() {
	if !b.hasEnded() {
		close(b.ended)
		b.options.Store.Withdraw(store.Values)
		b.chunks, b.start = nil, b.end
		clear(b.replicas)
		b.options.Hold(0)
	}
}

// add takes a transaction that has just committed, and still holds its locks.
func (b *Backlog) add(tx *store.Tx, changes []store.Change, commit *store.Commit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// No commands could bring a replica what was staged, or keep transactions whole across partitions.
	if tx.Store().Spans(store.AllShards) || slices.ContainsFunc(changes, unstages) {
		b.stop()
	}
	if b.hasEnded() {
		return
	}
	b.translator.transaction(tx, changes)
	if slices.ContainsFunc(changes, func(c store.Change) bool { return c.Op == store.OpDefine && string(c.Field) == scripting.LibrarySort }) {
		b.compareLibraries()
	}
	if b.flush() {
		b.commit = b.commit.Later(commit)
	}
}

// flush adds the commands that the translator has been given, and reports whether there were any.
func (b *Backlog) flush() bool {
	before := b.end
	b.translator.finish(b.append)
	if b.end != before {
		b.written = b.end
	}
	return b.end != before
}

func unstages(c store.Change) bool {
	return c.Op == store.OpSwap && store.IsStaged(c.DB) != store.IsStaged(int(c.N))
}

// compareLibraries adds commands for those that have changed. In a cluster that happens in another log, so it is also looked for now and then.
func (b *Backlog) compareLibraries() {
	now := b.options.Libraries()
	for name, source := range b.libraries {
		if now[name] != source {
			b.translator.command("FUNCTION", word("DELETE"), word(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if b.libraries[name] != now[name] {
			b.translator.command("FUNCTION", word("LOAD"), word(now[name]))
		}
	}
	b.libraries = now
}

// say adds a command that changes nothing.
func (b *Backlog) say(name string, args ...[]byte) {
	b.translator.command(name, args...)
	b.translator.finish(b.append)
}

func (b *Backlog) append(bytes []byte) {
	if len(bytes) > 0 && b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
	for len(bytes) > 0 && !b.hasEnded() {
		if (b.end-b.start)%chunkBytes == 0 {
			b.chunks = append(b.chunks, make([]byte, 0, chunkBytes))
			b.trim()
			if b.hasEnded() {
				return
			}
		}
		last := &b.chunks[len(b.chunks)-1]
		n := min(len(bytes), chunkBytes-len(*last))
		*last, bytes, b.end = append(*last, bytes[:n]...), bytes[n:], b.end+int64(n)
	}
}

// trim drops what is too old to keep, and that no replica still needs. If there is no memory for the rest, the slowest replicas go too.
func (b *Backlog) trim() {
	limits := b.options.Limits()
	for {
		keepFrom, slowest := b.end-int64(limits.Bytes), ""
		for id, r := range b.replicas {
			if limits.BehindBytes != 0 && b.end-r.sent > int64(max(limits.BehindBytes, limits.Bytes)) {
				delete(b.replicas, id)
			} else if r.sent < keepFrom {
				keepFrom, slowest = r.sent, id
			}
		}
		for len(b.chunks) > 1 && b.start+chunkBytes <= keepFrom {
			b.chunks[0], b.chunks, b.start = nil, b.chunks[1:], b.start+chunkBytes
		}
		switch {
		case b.options.Hold(chunkBytes * len(b.chunks)):
			return
		case slowest != "":
			delete(b.replicas, slowest)
		case limits.Bytes > 0:
			limits.Bytes /= 2
		default:
			b.stop()
			return
		}
	}
}

func (b *Backlog) maintain() {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			b.tick()
		case <-b.ended:
			return
		}
	}
}

func (b *Backlog) tick() {
	b.mu.Lock()
	defer b.mu.Unlock()
	limits := b.options.Limits()
	maps.DeleteFunc(b.replicas, func(_ string, r *replica) bool { return time.Since(r.heard) > limits.Timeout })
	if len(b.replicas) > 0 {
		b.wanted = time.Now()
	}
	if time.Since(b.wanted) > limits.Life || b.options.Store.Spans(store.AllShards) {
		b.stop()
	}
	if b.hasEnded() {
		return
	}
	if b.options.Store.Shared() {
		b.compareLibraries()
		b.flush()
	}
	if len(b.replicas) > 0 && time.Since(b.pinged) >= limits.PingPeriod {
		b.pinged = time.Now()
		b.say("PING")
	}
	if !b.hasEnded() {
		b.trim()
	}
}

// Bytes is the memory that the backlog holds. The nil Backlog holds none.
func (b *Backlog) Bytes() int64 {
	if b == nil {
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return int64(chunkBytes * len(b.chunks))
}
