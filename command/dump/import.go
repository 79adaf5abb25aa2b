package dump

import (
	"fmt"
	"io"
	"log/slog"
	"time"

	"gridis/command"
	"gridis/persist/rdb"
	"gridis/resp"
	"gridis/scripting"
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant"
)

// Import loads an RDB file of size bytes into the default tenant, as a replay does.
// After an error the tenant holds part of the file, and must not be served.
func Import(engine *command.Engine, file io.Reader, size int64) error {
	t := engine.Tenants.Default()
	importer := rdb.Importer{
		Store: t.Store, Databases: engine.Settings().Databases, Now: time.Now().UnixMilli(),
		Library: func(source []byte) error { return importLibrary(engine, t, source) },
		Warn:    func(warning string) { slog.Warn("importing: " + warning) },
	}
	if err := importer.Read(&progress{Reader: file, size: size, reported: time.Now()}, size); err != nil {
		return err
	}
	slog.Info("imported", "keys", importer.Keys, "expired", importer.Expired, "libraries", importer.Libraries)
	return nil
}

func importLibrary(engine *command.Engine, t *tenant.Tenant, source []byte) error {
	tx := t.Store.NewTx(replay.Host{})
	return tx.Replay(store.AllShards, func() error {
		call := scripting.Call{Host: loader{}, Tx: tx, Reply: new(resp.Writer), Limits: engine.ScriptLimits(t)}
		if _, err := t.Lua.Libraries.Load(&call, source, false); err != nil {
			return fmt.Errorf("the library that starts %.60q: %w", source, err)
		}
		return nil
	})
}

// loader is the scripting.Host of a library as it registers its functions, when it can run no command.
type loader struct{ replay.Host }

func (loader) Now() int64                                        { return time.Now().UnixMilli() }
func (loader) Run([][]byte, *scripting.Rules, *resp.Writer) bool { return false }
func (loader) Permits([][]byte) (known, permitted bool)          { return false, false }
func (loader) Words() [][]byte                                   { return nil }
func (loader) Killed() bool                                      { return false }

// progress logs how far a long read has got.
type progress struct {
	io.Reader
	read, size int64
	reported   time.Time
}

func (p *progress) Read(b []byte) (int, error) {
	n, err := p.Reader.Read(b)
	if p.read += int64(n); time.Since(p.reported) > time.Second {
		p.reported = time.Now()
		slog.Info("importing", "percent", 100*p.read/p.size)
	}
	return n, err
}
