package backup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"gridis/engine"
	"gridis/persist/frame"
	"gridis/persist/rdb"
	"gridis/replication"
	"gridis/replication/stage"
	"gridis/tenant"
)

// Order says where a file is to go.
type Order struct {
	// Caller is the tenant of whoever has sent it, and User their name there.
	Caller *tenant.Tenant
	User   string
	// Tenant is "" for the caller's own, or for an operator those that a backup names.
	Tenant  string
	Replace bool
}

// Summary is what has been restored.
type Summary struct {
	Tenants, Keys, Expired int
	Warnings               []string
}

// Restore takes a backup or an RDB file in pieces, and stages it. Nothing shows until Commit. It implements session.Upload.
type Restore struct {
	order  Order
	engine *engine.Engine
	pipe   *io.PipeWriter
	idle   *time.Timer
	hold   func(bytes int) bool

	// These are for its own goroutine until done is closed.
	targets   []*target
	heldBytes int
	summary   Summary
	err       error
	done      chan struct{}
}

var (
	errAborted = errors.New("the restore was interrupted")
	errIdle    = errors.New("the restore was sent nothing for repl-timeout")
)

// BeginRestore starts one, which ends by Commit or Abort.
func BeginRestore(e *engine.Engine, order Order) *Restore {
	file, pipe := io.Pipe()
	r := &Restore{order: order, engine: e, pipe: pipe, hold: order.Caller.NewHolding(), done: make(chan struct{})}
	r.idle = time.AfterFunc(replication.Timeout(e.Settings()), func() { pipe.CloseWithError(errIdle) })
	e.Go(func(ctx context.Context) {
		defer close(r.done)
		defer context.AfterFunc(ctx, r.Abort)()
		r.err = r.run(ctx, file)
		for _, t := range r.targets {
			t.close(ctx)
		}
		r.hold(0)
		r.idle.Stop()
		file.Close()
	})
	return r
}

// Write takes the next piece. It returns once that has been read, or with the reason why the restore has failed.
func (r *Restore) Write(piece []byte) (int, error) {
	r.idle.Stop()
	n, err := r.pipe.Write(piece)
	if err != nil {
		<-r.done
		return n, cmp.Or(r.err, err)
	}
	r.idle.Reset(replication.Timeout(r.engine.Settings()))
	return n, nil
}

// Abort leaves the server as it was, unless Commit has been called.
func (r *Restore) Abort() { r.pipe.CloseWithError(errAborted) }

// Commit ends the file, and if that is whole puts it in place.
func (r *Restore) Commit() (Summary, error) {
	r.pipe.Close()
	<-r.done
	return r.summary, r.err
}

func (r *Restore) run(ctx context.Context, source io.Reader) error {
	file := bufio.NewReader(source)
	start, _ := file.Peek(frame.HeadBytes) // whoever reads on will find what is wrong
	read := r.readRDB
	if frame.IsHead(start) {
		read = r.readBackup
	}
	if err := read(ctx, file); err != nil {
		return fmt.Errorf("nothing was restored: %v", err) //nolint:errorlint // a reply that is wrapped would be sent alone
	}
	for _, t := range r.targets {
		if err := t.check(ctx); err != nil {
			return fmt.Errorf("nothing was restored: %v", err) //nolint:errorlint // likewise
		}
	}
	for _, t := range r.targets {
		if err := t.commit(ctx); err != nil {
			return fmt.Errorf("the last step has failed in tenant '%s', after %d others, and may have replaced its definitions or its keys: %v",
				t.tenant.Name, r.summary.Tenants, err) //nolint:errorlint // likewise
		}
		r.summary.Tenants++
	}
	return nil
}

func (r *Restore) readRDB(ctx context.Context, file io.Reader) error {
	t, err := r.addTarget(ctx, cmp.Or(r.order.Tenant, r.order.Caller.Name), nil)
	if err != nil {
		return err
	}
	return r.load(ctx, t, file)
}

func (r *Restore) load(ctx context.Context, t *target, source io.Reader) (err error) {
	const maxWarnings = 20
	if t.stage, err = stage.Begin(ctx, r.engine, t.tenant); err != nil {
		return err
	}
	t.file = stage.File{
		Read: func(im *rdb.Importer) error { return im.ReadAll(source) },
		Now:  r.engine.Clock.Now().UnixMilli(),
		Warn: func(warning string) {
			if len(r.summary.Warnings) < maxWarnings {
				r.summary.Warnings = append(r.summary.Warnings, warning)
			}
		},
	}
	err = t.stage.Load(ctx, &t.file)
	r.summary.Keys, r.summary.Expired = r.summary.Keys+t.file.Keys, r.summary.Expired+t.file.Expired
	return err
}

func (r *Restore) readBackup(ctx context.Context, file io.Reader) error {
	records, err := newReader(file)
	if err != nil {
		return err
	}
	records.stream.Fit = r.fit
	targets, err := r.choose(ctx, records.contents.Tenants)
	if err == nil {
		err = records.next()
	}
	for i := 0; i < len(targets) && err == nil; i++ {
		if err = r.readTenant(ctx, records, targets[i]); err != nil {
			err = fmt.Errorf("tenant '%.64s': %w", records.contents.Tenants[i].Name, err)
		}
	}
	if err != nil {
		return err
	}
	return records.finish()
}

func (r *Restore) fit(bytes int) error {
	if !r.hold(r.heldBytes + bytes) {
		return tenant.ErrClientMemory
	}
	return nil
}

// choose gives each of a backup's tenants its target, or nil if it is not wanted.
func (r *Restore) choose(ctx context.Context, listings []listing) (targets []*target, err error) {
	only := r.order.Tenant
	if !r.order.Caller.IsDefault() {
		only = r.order.Caller.Name
	}
	targets = make([]*target, len(listings))
	for i := 0; i < len(listings) && err == nil; i++ {
		if l := &listings[i]; only == "" || only == l.Name || len(listings) == 1 {
			targets[i], err = r.addTarget(ctx, cmp.Or(only, l.Name), l)
		}
	}
	if err == nil && len(r.targets) == 0 {
		err = fmt.Errorf("the backup has no tenant '%.64s'", only)
	}
	return targets, err
}

// readTenant starts at its first record, and leaves the one after its last at hand.
func (r *Restore) readTenant(ctx context.Context, records *reader, t *target) error {
	if records.Kind != frame.Tenant {
		return records.fault(frame.ErrDamaged)
	}
	err := records.next()
	for err == nil && records.Kind == frame.Changes {
		if t != nil {
			r.heldBytes += len(records.Data)
			err = records.fault(t.addDefinitions(records.Data))
		}
		if err == nil {
			err = records.next()
		}
	}
	switch {
	case err != nil:
		return err
	case t != nil:
		return r.load(ctx, t, keysReader{records})
	}
	_, err = io.Copy(io.Discard, keysReader{records})
	return err
}
