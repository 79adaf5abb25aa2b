package stage

import (
	"context"
	"errors"

	"gridis/command"
	"gridis/persist/batch"
	"gridis/persist/rdb"
	"gridis/replication/agent"
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant"
)

// File is one RDB file to load, and then what it had.
type File struct {
	// Read reads it by one of the importer's methods.
	Read func(*rdb.Importer) error
	// Now is as in rdb.Importer, where 0 keeps the keys that are due.
	Now int64
	// Accept, if not nil, may refuse a key, and so the file.
	Accept func(key []byte) error
	Warn   func(string)

	Libraries     []string
	Indexes       []rdb.SearchIndex
	Keys, Expired int
	StreamDB      int
}

// ErrNoRoom says that a tenant cannot hold what is staged beside what it has.
var ErrNoRoom = errors.New("the tenant's memory limit leaves no room for the keys beside those that it has")

// FileError is a fault in a file's contents, as against one in reading them or in storing them.
type FileError struct{ error }

func (e FileError) Unwrap() error { return e.error }

// Load stages a file's keys. Several may be loaded at once, if they have no key in common.
//
// Each value is decoded here into a store of its own, and goes to its shard's leader as change records.
// So a large collection takes many short transactions, and no member applies what has not been checked.
func (s *Stage) Load(ctx context.Context, f *File) error {
	return agent.With(ctx, s.engine, s.tenant, func(a *agent.Agent) error {
		scratch := store.New(store.Options{Seed: s.tenant.Seed(), Logger: s.engine.Logger})
		defer scratch.Close()
		scratch.SetPacking(s.tenant.Options().Packing)
		l, hold := &loader{Stage: s, agent: a, file: f}, s.tenant.NewHolding()
		defer hold(0)
		importer := rdb.Importer{
			Store: scratch, Databases: s.engine.Settings().Databases, Now: f.Now, Warn: f.Warn, Take: l.take,
			Library: func(source []byte) error {
				f.Libraries, l.libraryBytes = append(f.Libraries, string(source)), l.libraryBytes+len(source)
				return l.check(hold(l.libraryBytes))
			},
			Fit: func(bytes int) error { return l.check(hold(l.libraryBytes + bytes)) },
		}
		err := f.Read(&importer)
		hold(0)
		for shard := 0; shard < store.ShardCount && err == nil; shard++ {
			l.send(shard)
		}
		f.Indexes, f.Keys, f.Expired, f.StreamDB = importer.Indexes, importer.Keys, importer.Expired, importer.StreamDB
		if l.err == nil && err != nil {
			return FileError{err}
		}
		return l.err
	})
}

type loader struct {
	*Stage
	agent        *agent.Agent
	file         *File
	batches      [store.ShardCount]batch.Writer
	libraryBytes int
	err          error
}

func (l *loader) check(fits bool) error {
	if !fits && l.err == nil {
		l.err = ErrNoRoom
	}
	return l.err
}

func (l *loader) take(e *store.Entry) error {
	const batchBytes, shortBytes = 64 << 10, 16 << 10
	if l.file.Accept != nil && l.err == nil {
		l.err = l.file.Accept(e.Key())
	}
	shard := store.ShardOf(e.Key()).First()
	add := func(c *store.Change) {
		w := &l.batches[shard]
		if len(w.Bytes) == 0 {
			w.Begin(0)
		}
		w.Add(c)
		if len(w.Bytes) >= batchBytes {
			l.send(shard)
		}
	}
	add(&store.Change{Op: beginsKey, DB: e.DB(), Key: e.Key()})
	if e.Kind() == store.String && e.Deadline() == 0 && len(e.Bytes()) <= shortBytes {
		add(&store.Change{Op: store.OpPut, DB: e.DB(), Key: e.Key(), Value: e.Bytes()})
	} else {
		replay.Whole(e, add)
	}
	return l.err
}

// beginsKey comes before each key's changes, and refuses one that is there already.
const beginsKey = store.OpDelete

func (l *loader) send(shard int) {
	w := &l.batches[shard]
	if len(w.Bytes) == 0 {
		return
	}
	w.End()
	for again := l.err == nil; again; {
		l.err = l.agent.Do(loadName, []byte(markOf(shard)), l.token, w.Bytes)
		again = false
		if l.err != nil && command.ReplyFor(l.err) == tenant.ErrOutOfMemory {
			l.err, again = ErrNoRoom, l.MakeRoom != nil && l.MakeRoom()
		}
	}
	w.Bytes = w.Bytes[:0]
}
