package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"gridis/persist/batch"
	"gridis/persist/rdb"
	"gridis/replication"
	"gridis/replication/agent"
	"gridis/replication/stage"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant/mark"
	"gridis/tenant/upstream"
)

// copyAll is a full sync. It takes every master's file, even if only one needs that, so that they replace the tenant's keys together.
func (f *follower) copyAll(a *agent.Agent, current layout) error {
	ctx := a.Context()
	var tasks []func(context.Context) error
	for _, l := range f.links {
		if l.offered == nil {
			l.close()
			tasks = append(tasks, func(ctx context.Context) error { return l.connect(ctx, nil) })
		}
	}
	err := together(ctx, tasks)
	for _, l := range f.links {
		l.copying = l.offered != nil
	}
	if err != nil {
		return err
	}
	f.log.Info("copying the source", "masters", len(f.links))
	defer f.showLife(ctx)()
	staged, err := stage.Begin(ctx, f.engine, f.tenant)
	if err != nil {
		return err
	}
	defer staged.Close()
	staged.MakeRoom = f.dropOldCopy(ctx)
	files := make([]stage.File, len(f.links))
	tasks = nil
	for i, l := range f.links {
		tasks = append(tasks, func(ctx context.Context) error { return l.load(ctx, staged, &files[i]) })
	}
	if err := together(ctx, tasks); err != nil {
		return err
	}
	if err := f.replaceLibraries(a, files); err != nil {
		return err
	}
	if err := stage.PutIndexes(a, &files[0]); err != nil { // every master of a cluster has them all
		return err
	}
	if err := staged.Commit(ctx, stage.Swap{Order: f.source.Order, Overwrites: true, Definitions: f.marksFor(current)}); err != nil {
		return err
	}
	for _, l := range f.links {
		l.reach(*l.offered)
		l.id, l.offered, l.copying = l.stored.id, nil, false
	}
	return nil
}

// showLife keeps the masters from giving up on a replica that is busy with their files, until stop.
func (f *follower) showLife(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, l := range f.links {
		l.update(func(s *upstream.Link) { s.State, s.SyncedBytes = upstream.Syncing, 0 })
		running.Go(func() {
			for replication.Sleep(ctx, time.Second) {
				_, _ = l.conn.Write([]byte("\n")) // whoever reads will see that the link is broken
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// dropOldCopy is for a tenant that cannot hold two. The source has answered by then.
func (f *follower) dropOldCopy(ctx context.Context) (makeRoom func() bool) {
	const settling = time.Second // for the members to hear of each other's room
	var dropped time.Time
	drop := sync.OnceValue(func() error {
		f.log.Warn("there is no room for the new copy beside the tenant's keys, so they go first")
		defer func() { dropped = time.Now() }()
		if err := f.putMark(ctx, originMark, nil); err != nil {
			return err
		}
		return agent.With(ctx, f.engine, f.tenant, func(a *agent.Agent) error { return a.Do("FLUSHALL") })
	})
	return func() bool {
		return drop() == nil && time.Since(dropped) < settling && replication.Sleep(ctx, settling/10)
	}
}

// load reads the file that follows FULLRESYNC. It comes after its length, or from a master with no disk between two marks.
func (l *link) load(ctx context.Context, staged *stage.Stage, file *stage.File) error {
	defer l.conn.Within(ctx)()
	line, err := l.conn.Line()
	if err != nil {
		return err
	}
	source := &watchedReader{Reader: l}
	if endMark, diskless := bytes.CutPrefix(line, []byte("$EOF:")); diskless {
		file.Read = func(im *rdb.Importer) error { return readUntil(endMark, im, source) }
	} else if size, isNumber := resp.ParseInt(line[1:]); isNumber && line[0] == '$' && size >= 0 {
		file.Read = func(im *rdb.Importer) error { return im.Read(source, size) }
	} else {
		return fmt.Errorf("a file was due, and the source sent %.40q", line)
	}
	file.Warn = func(warning string) { l.log.Warn("copying the source: " + warning) }
	file.Accept = func(key []byte) error {
		if !l.master.owns(key) {
			return errResharding
		}
		return nil
	}
	err = staged.Load(ctx, file)
	l.offered.db = max(file.StreamDB, 0)
	switch _, isFaulty := errors.AsType[stage.FileError](err); {
	case source.err != nil:
		return source.err
	case isFaulty || err == stage.ErrNoRoom:
		return stopped{fmt.Errorf("the source's data cannot be loaded: %w", err)}
	}
	return err
}

func readUntil(endMark []byte, im *rdb.Importer, source io.Reader) error {
	rest, err := im.ReadStream(source)
	if err != nil {
		return err
	}
	// The master sends no more until it is acknowledged, so nothing is lost with rest.
	found := make([]byte, len(endMark))
	if _, err := io.ReadFull(rest, found); err != nil || !bytes.Equal(found, endMark) {
		return errors.New("the file does not end with its mark")
	}
	return nil
}

// watchedReader tells a broken link from a broken file.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(p []byte) (n int, err error) {
	n, r.err = r.Reader.Read(p)
	return n, r.err
}

// replaceLibraries takes each once, since every master of a cluster has them all.
func (f *follower) replaceLibraries(a *agent.Agent, files []stage.File) error {
	var sources []string
	for _, file := range files {
		sources = append(sources, file.Libraries...)
	}
	slices.Sort(sources)
	return asFinal(stage.ReplaceLibraries(a, slices.Compact(sources)), "the source's functions cannot be loaded")
}

// asFinal makes an error one that stops the follower, unless it may pass.
func asFinal(err error, what string) error {
	if reply, isReply := errors.AsType[resp.Error](err); isReply && !agent.MayPass(reply) {
		return stopped{fmt.Errorf("%s: %w", what, err)}
	}
	return err
}

// marksFor is the marks of a copy that has just been made.
func (f *follower) marksFor(current layout) []byte {
	var w batch.Writer
	add := func(name string, value []byte) {
		w.Add(&store.Change{Op: store.OpDefine, Field: []byte(mark.Sort), Key: []byte(name), Value: value})
	}
	w.Begin(0)
	add(originMark, originFormat.Encode(origin{term: f.source.Term, order: f.source.Order, slots: current.ranges(), nodes: current.nodes}))
	for _, l := range f.links {
		add(positionMark(l.index), positionFormat.Encode(*l.offered))
	}
	w.End()
	return w.Bytes
}
