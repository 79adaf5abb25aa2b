package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strings"

	"gridis/conf"
)

// Launcher starts one node from settings that have been parsed already, with none of the defaults of Options.
// It is for a program that reads a command line, and has work of its own to do before the start.
type Launcher struct {
	settings *conf.Settings
	log      *slog.Logger
	level    *logLevel

	// These ask for any port that is free, where a setting of 0 means something else.
	freeAdminPort, freePeerPort bool
}

// NewLauncher takes over the settings, and fills in those that depend on the machine. If log is nil, they say where messages go.
func NewLauncher(settings *conf.Settings, log *slog.Logger) (*Launcher, error) {
	if log == nil {
		var err error
		if log, err = openLog(settings); err != nil {
			return nil, err
		}
	}
	if settings.EventLoops < 0 {
		settings.EventLoops = defaultEventLoops()
	}
	l := &Launcher{settings: settings, level: new(logLevel)}
	l.level.fix(settings)
	l.log = slog.New(levelFilter{log.Handler(), l.level})
	if len(settings.Unused) > 0 {
		l.log.Info("these settings of Redis have no effect in Gridis", "settings", strings.Join(settings.Unused, " "))
	}
	return l, nil
}

// defaultEventLoops is what event-loops -1 stands for.
func defaultEventLoops() int { return runtime.GOMAXPROCS(0) }

// Logger is the node's. It follows the setting loglevel.
func (l *Launcher) Logger() *slog.Logger { return l.log }

// Settings is the node's present ones, which must not be changed. Any goroutine may call it.
func (l *Launcher) Settings() *conf.Settings {
	if e := l.level.engine.Load(); e != nil {
		return e.Settings()
	}
	return l.settings
}

// Start is as the function Start.
func (l *Launcher) Start(ctx context.Context) (*Node, error) {
	if l.settings.ClusterRecover {
		return nil, errors.New("cluster-recover starts no node: call Recover")
	}
	p := &parts{Launcher: l}
	// A start that ctx has cut short may have stopped some parts, and its own error would only be a symptom.
	if err := p.start(ctx); err != nil || ctx.Err() != nil {
		err = cmp.Or(ctx.Err(), err)
		return nil, p.close(err)
	}
	return supervise(p), nil
}
