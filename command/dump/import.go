package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"gridis/command/search"
	"gridis/engine"
	"gridis/persist/rdb"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant"
)

// Import loads RDB files into the default tenant, as a replay does. No two may have the same key.
// After an error the tenant holds part of them, and must not be served.
func Import(ctx context.Context, e *engine.Engine, paths ...string) error {
	// A name that is mistyped is better found before a long read than after it.
	for _, path := range paths {
		if err := checkIsFile(path); err != nil {
			return fmt.Errorf("cannot import %s: %w", path, err)
		}
	}
	t := e.Tenants.Default()
	importer := rdb.Importer{
		Store: t.Store, Databases: e.Settings().Databases, Now: time.Now().UnixMilli(),
		Library: func(source []byte) error { return importLibrary(e, t, source) },
		Warn:    func(warning string) { e.Logger.Warn("importing: " + warning) },
	}
	if len(paths) > 1 {
		importer.Origins = new(rdb.Origins)
	}
	indexes := map[string]rdb.SearchIndex{} // each master of a Redis Cluster has them all
	for _, path := range paths {
		file := importer
		if err := importFile(ctx, &file, path, e.Logger); err != nil {
			return fmt.Errorf("cannot import %s: %w", path, err)
		}
		for _, x := range file.Indexes {
			indexes[string(x.Name)] = x
		}
	}
	for _, x := range indexes {
		if err := importIndex(t, x); err != nil {
			importer.Warn(x.Warning(err))
		}
	}
	return nil
}

func importIndex(t *tenant.Tenant, x rdb.SearchIndex) error {
	if x.Lacks != nil {
		return x.Lacks
	}
	tx := t.Store.NewTx(replay.Pacer{})
	return tx.Replay(store.AllShards, func() error { return search.Create(tx, &t.Keysets, x.Name, x.Words, x.Aliases) })
}

func checkIsFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return errors.New("it is a directory or a pipe, not a file")
	}
	return err
}

func importFile(ctx context.Context, importer *rdb.Importer, path string, logger *slog.Logger) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	logger.Info("importing", "file", path)
	importer.Origins.Begin(path)
	if err := importer.Read(&progress{Reader: file, ctx: ctx, logger: logger, size: info.Size(), reported: time.Now()}, info.Size()); err != nil {
		return err
	}
	logger.Info("imported", "keys", importer.Keys, "expired", importer.Expired, "libraries", importer.Libraries, "indexes", len(importer.Indexes))
	return nil
}

// importLibrary passes over a library that is there already, as each master of a Redis Cluster has them all.
func importLibrary(e *engine.Engine, t *tenant.Tenant, source []byte) error {
	tx := t.Store.NewTx(replay.Pacer{})
	return tx.Replay(store.AllShards, func() error {
		for _, library := range t.Lua.Libraries.All() {
			if library.Source == string(source) {
				return nil
			}
		}
		call := scripting.Call{Invoker: loader{}, Tx: tx, Reply: new(resp.Writer), Limits: e.ScriptLimits(t)}
		if _, err := t.Lua.Libraries.Load(&call, source, false); err != nil {
			return fmt.Errorf("the library that starts %.60q: %w", source, err)
		}
		return nil
	})
}

// loader is the scripting.Invoker of a library as it registers its functions, when it can run no command.
type loader struct{ replay.Pacer }

func (loader) Now() int64                                                 { return time.Now().UnixMilli() }
func (loader) Run([][]byte, *scripting.Rules, *resp.Writer) (bool, error) { return false, nil }
func (loader) Peek([]byte, bool, func(*store.Entry)) error                { return errors.ErrUnsupported }
func (loader) LockAll() error                                             { return nil }
func (loader) BeforeIrreversible() error                                  { return nil }
func (loader) Strayed() bool                                              { return false }
func (loader) Permits([][]byte) (known, permitted bool)                   { return false, false }
func (loader) Words() [][]byte                                            { return nil }
func (loader) Killed() bool                                               { return false }

// progress logs how far a long read has got, and ends it with ctx.
type progress struct {
	io.Reader
	logger     *slog.Logger
	ctx        context.Context
	read, size int64
	reported   time.Time
}

func (p *progress) Read(b []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := p.Reader.Read(b)
	p.read += int64(n)
	if time.Since(p.reported) > time.Second {
		p.reported = time.Now()
		p.logger.Info("importing", "percent", 100*p.read/p.size)
	}
	return n, err
}
