package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"

	"gridis/cluster"
	"gridis/command"
	"gridis/conf"
)

// serveAlone runs a single node until it is told to stop.
func serveAlone(p *process) (err error) {
	if p.dir != nil {
		if err := cluster.CheckStandalone(p.dir); err != nil {
			return err
		}
	}
	engine, err := p.newEngine(command.EngineOptions{Dir: p.dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	stop, err := p.open(engine)
	if err != nil {
		return err
	}
	defer stop()
	if err := engine.Load(importer(engine, func() error { return nil })); err != nil {
		return err
	}
	signals := p.ready(promise(p.settings))
	save := awaitStop(engine, signals)
	signal.Stop(signals)
	if stop(); save {
		return engine.SaveForShutdown()
	}
	return nil
}

// awaitStop reports whether to save what the last clients have written.
func awaitStop(engine *command.Engine, signals <-chan os.Signal) (save bool) {
	for {
		select {
		case save = <-engine.ShutdownRequested():
			return save
		case <-engine.Broken():
			return false
		case <-signals:
			err := engine.SaveForShutdown()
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
