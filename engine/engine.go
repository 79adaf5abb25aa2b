// Package engine runs commands. It is the only code that admits a request, locks its shards, calls its
// handler and commits, and it does so in the same way for a connection, a timer and another member.
//
// Each caller has an Executor, and Executor.Execute is the path that every request takes. EXEC and Lua
// nest in it. The engine knows nothing of sockets or of members: a Host says how its caller waits, and
// a Router says where a request runs.
package engine

import (
	"log/slog"

	"gridis/command"
	"gridis/conf"
	"gridis/instance"
	"gridis/internal/skew"
	"gridis/persist/disk"
	"gridis/store"
)

// Options configures an Engine.
type Options struct {
	Table    *command.Table
	Settings *conf.Settings
	Version  string
	// Dir, if not nil, is where a single node keeps its data.
	Dir disk.Dir
	// Member and NewRouter are for a member of a cluster, which has no Dir.
	Member    instance.Member
	NewRouter func(*Executor) Router
	// Log is for an engine with neither. With none of the three, a commit is immediate.
	Log store.Log
	// Logger takes its messages. Nil is slog's default.
	Logger *slog.Logger
	// Clock gives the date. Nil is the system's.
	Clock *skew.Clock
	// CheckTLS is as in instance.Options.
	CheckTLS func(*conf.Settings) error
}

// Engine is an instance, and the commands that can be run on it.
type Engine struct {
	*instance.Instance
	Table *command.Table

	newRouter func(*Executor) Router
}

// New starts an engine, which must be loaded and closed.
func New(options Options) (_ *Engine, err error) {
	e := &Engine{Table: options.Table, newRouter: options.NewRouter}
	if e.newRouter == nil {
		e.newRouter = newLocalRouter
	}
	e.Instance, err = instance.New(instance.Options{
		Settings: options.Settings, Version: options.Version, Commands: options.Table.Catalog(),
		Dir: options.Dir, Member: options.Member, Log: options.Log, Logger: options.Logger, Clock: options.Clock, CheckTLS: options.CheckTLS,
		Timers: e.timerRunners,
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}
