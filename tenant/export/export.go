// Package export holds the copies that a member is making of a tenant's shards: for an RDB file, a replica or a backup.
//
// A copy is of the moment at which it begins: see store.View. Its reader, who may be on another member, asks for it a chunk at a time.
package export

import (
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"gridis/internal/longlock"
	"gridis/persist/batch"
	"gridis/persist/rdb"
	"gridis/store"
	"gridis/store/replay"
)

// Options says what a copy is to have.
type Options struct {
	// Valkey is as in rdb.Head.
	Valkey bool
	// Measured says that the reader must know the length of the keys before it has them.
	Measured bool
	// Definitions asks for the portable ones too. The copy of the first shard has those that are shared.
	Definitions bool
}

// Phase is one of the passes over a copy. They come in this order, and any but the last may be left out.
type Phase uint8

// The phases.
const (
	Survey      Phase = iota // finds what a file's head must say
	Definitions              // gives batches of OpDefine
	Keys                     // gives sections of the file
)

// Chunk is the next piece of a phase.
type Chunk struct {
	rdb.Section
	Last bool
	// Length and TimedHashes are what a Survey has found in this step.
	Length      int
	TimedHashes bool
}

// Why a copy fails.
var (
	errLost     = errors.New("the copy was lost, with a change of leader or because nobody was reading it: try again")
	errNoMemory = errors.New("the copy is read too slowly for the writes that it must keep up with, and its tenant's clients have no more memory")
)

// idleLimit is how long a copy waits for its reader.
const idleLimit = 2 * time.Minute

// Export is one member's share of a copy.
type Export struct {
	options Options
	idle    *time.Timer

	mu          longlock.RWMutex // orders the steps, which sleep and wait for shards. It comes before the shards' locks
	steps       int
	closed      bool
	keys        pass
	survey      pass // with no view if there is nothing to find
	definitions func() (*store.Change, bool)
	stop        func() // ends definitions

	holding sync.Mutex // orders the calls of hold, which writers of any shard make
	hold    func(bytes int) bool
}

// A pass is one walk over the keys.
type pass struct {
	*rdb.Exporter
	view *store.View
}

func begin(tx *store.Tx, shards store.Shards, options Options, mayHaveTimedHashes bool, hold func(bytes int) bool) *Export {
	x := &Export{options: options, hold: hold}
	newPass := func(hold func(int) bool) pass {
		exporter := &rdb.Exporter{Valkey: options.Valkey, SelectsEach: options.Measured, Hold: hold}
		return pass{exporter, tx.NewView(shards, replay.Pacer{}, exporter)}
	}
	x.keys = newPass(x.holdKeys)
	if options.Measured || mayHaveTimedHashes && !options.Valkey && !options.Definitions { // a backup needs no old version
		x.survey = newPass(func(int) bool { return true }) // it is drained at every step, and holds no more than the keys' pass
	}
	var definitions []store.Sort
	if options.Definitions {
		definitions = tx.Store().Sorts()
	}
	x.definitions, x.stop = iter.Pull(freeze(definitions, shards))
	return x
}

func (x *Export) holdKeys(bytes int) bool {
	x.holding.Lock()
	defer x.holding.Unlock()
	return x.hold(bytes + x.keys.view.Bytes())
}

// freeze takes the portable definitions of some locked shards as they are now, and yields them later.
func freeze(sorts []store.Sort, shards store.Shards) iter.Seq[*store.Change] {
	frozen := make([]iter.Seq2[string, []byte], len(sorts))
	for i, sort := range sorts {
		switch {
		case !sort.Portable || sort.Shared && !shards.Covers(1):
			frozen[i] = byName(nil)
		case sort.Shared:
			frozen[i] = byName(maps.Collect(sort.Stored()))
		default:
			frozen[i] = sort.Frozen(shards)
		}
	}
	return func(yield func(*store.Change) bool) {
		for i, sort := range sorts {
			for name, value := range frozen[i] {
				c := store.Change{Op: store.OpDefine, Field: []byte(sort.Name), Key: []byte(name), Value: value}
				if (sort.Shared || shards.Covers(store.ShardOf(c.Key))) && !yield(&c) {
					return
				}
			}
		}
	}
}

// byName gives an order to some definitions, so that the same ones make the same backup.
func byName(definitions map[string][]byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, name := range slices.Sorted(maps.Keys(definitions)) {
			if !yield(name, definitions[name]) {
				return
			}
		}
	}
}

// Next gives a chunk. step counts the earlier calls, so that a chunk that was lost on its way is not passed over.
func (x *Export) Next(phase Phase, step int) (Chunk, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed || step != x.steps {
		return Chunk{}, errLost
	}
	x.steps++
	x.idle.Reset(idleLimit)
	switch phase {
	case Survey:
		return x.nextOfSurvey(), nil
	case Definitions:
		return x.nextDefinitions(), nil
	}
	chunk := x.keys.next()
	if x.keys.Dropped() {
		return Chunk{}, errNoMemory
	}
	return chunk, nil
}

func (x *Export) nextOfSurvey() Chunk {
	if x.survey.view == nil {
		return Chunk{Last: true}
	}
	chunk := x.survey.next()
	found := Chunk{Last: chunk.Last, Length: len(chunk.Bytes), TimedHashes: x.survey.TimedHashes()}
	if found.Last || found.TimedHashes && !x.options.Measured {
		x.survey.view.Close()
		found.Last, x.survey = true, pass{}
	}
	return found
}

func (x *Export) nextDefinitions() (chunk Chunk) {
	const chunkBytes = 128 << 10
	var w batch.Writer
	w.Begin(0)
	for len(w.Bytes) < chunkBytes && !chunk.Last {
		c, more := x.definitions()
		chunk.Last = !more
		if more {
			w.Add(c)
		}
	}
	w.End()
	chunk.Bytes = w.Bytes
	return chunk
}

// next walks until there is a section. It sleeps half the time: with no core to spare, it would otherwise take whole time slices from clients.
func (p pass) next() Chunk {
	const turn = 500 * time.Microsecond
	for rested, over := time.Now(), false; ; over = p.view.Step() {
		if section, found := p.Take(over); found || over || p.Dropped() {
			return Chunk{Section: section, Last: !found}
		}
		if time.Since(rested) > turn {
			time.Sleep(turn)
			rested = time.Now()
		}
	}
}

func (x *Export) close() {
	x.idle.Stop()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.closed = true
	x.stop()
	x.keys.view.Close()
	if x.survey.view != nil {
		x.survey.view.Close()
	}
	x.hold(0)
}
