package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"

	"gridis/cluster"
	"gridis/conf"
	"gridis/engine"
)

// serveAlone runs a single node until it is told to stop.
func serveAlone(p *process) (err error) {
	if p.dir != nil {
		if err := cluster.CheckStandalone(p.dir); err != nil {
			return err
		}
	}
	e, err := p.newEngine(engine.Options{Dir: p.dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	stop, err := p.open(e)
	if err != nil {
		return err
	}
	defer stop()
	if err := e.Load(importer(e, func() error { return nil })); err != nil {
		return err
	}
	signals := p.ready(promise(p.settings))
	save := awaitStop(e, signals)
	signal.Stop(signals)
	if stop(); save {
		return e.SaveForShutdown()
	}
	return nil
}

// awaitStop reports whether to save what the last clients have written.
func awaitStop(e *engine.Engine, signals <-chan os.Signal) (save bool) {
	for {
		select {
		case save = <-e.ShutdownRequested():
			return save
		case <-e.Broken():
			return false
		case <-signals:
			err := e.SaveForShutdown()
			if err == nil {
				return true
			}
			slog.Error("not stopping, because the data could not be saved; SHUTDOWN NOSAVE stops anyway", "error", err)
		}
	}
}

// promise says where the data is kept, and what can be lost.
func promise(s *conf.Settings) string {
	switch {
	case s.MemoryOnly():
		return "keeping data in memory only"
	case !s.AppendOnly:
		return fmt.Sprintf("keeping snapshots in %s: a crash loses the writes since the last", s.Dir)
	}
	return fmt.Sprintf("keeping data in %s: a crash loses no acknowledged write, and a power cut %s", s.Dir,
		map[string]string{"always": "none either", "everysec": "about a second of them", "no": "those that the system has not synced"}[s.AppendSync])
}
