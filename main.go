// Gridis is a cache server and data grid that speaks the Redis protocol.
package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/conf"
	"gridis/persist/disk"
	"gridis/server"
)

// version is replaced at link time in a release.
var version = "0.1.0-dev"

func main() {
	args := os.Args[1:]
	switch {
	case slices.Contains(args, "--help") || slices.Equal(args, []string{"-h"}):
		fmt.Print("Gridis is a cache server and data grid that speaks the Redis protocol.\n\n",
			"Usage: gridis [redis.conf] [--setting value]...\n       gridis --help | --version\n\nSettings:\n")
		conf.WriteHelp(os.Stdout)
	case slices.Contains(args, "--version") || slices.Equal(args, []string{"-v"}):
		fmt.Println("gridis", version)
	default:
		if err := serve(args); err != nil {
			fmt.Fprintln(os.Stderr, "gridis:", err)
			os.Exit(1)
		}
	}
}

func serve(args []string) (err error) {
	settings, err := conf.ParseFlags(args)
	if err != nil {
		return err
	}
	log, err := startLogger(settings)
	if err != nil {
		return err
	}
	defer func() { log.noteFailure(err) }()
	cores := runtime.GOMAXPROCS(0)
	if settings.EventLoops < 0 {
		settings.EventLoops = cores
	}
	// A loop that sleeps in epoll_wait holds on to its P for a while, so keep one for everything else.
	runtime.GOMAXPROCS(max(cores, settings.EventLoops+1))

	listeners, port, err := server.Listen(endpoints(settings))
	if err != nil {
		return err
	}
	var addresses []string
	for _, listener := range listeners {
		addresses = append(addresses, listener.Addr().String())
	}
	settings.Port = port
	options := command.EngineOptions{Table: catalog.Table(), Settings: settings, Version: version}
	if !settings.MemoryOnly() {
		dir, err := disk.Take(settings.Dir)
		if err != nil {
			return err
		}
		defer dir.Close()
		if err := checkImport(settings, dir); err != nil {
			return err
		}
		options.Dir = dir
	}
	engine, err := command.NewEngine(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	log.engine.Store(engine)
	stopAdmin, err := startAdmin(engine)
	if err != nil {
		return err
	}
	defer stopAdmin()
	front, err := server.Serve(engine, listeners, settings.EventLoops)
	if err != nil {
		return err
	}
	if err := engine.Load(importer(engine)); err != nil {
		front.Close()
		return err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	log.announce(fmt.Sprintf("Gridis %s is ready on %s, %s", version, strings.Join(addresses, " and "), promise(settings)))

	save := awaitStop(engine, signals)
	signal.Stop(signals)
	if front.Close(); save {
		return engine.SaveForShutdown()
	}
	return nil
}

func endpoints(s *conf.Settings) server.Endpoints {
	return server.Endpoints{
		Hosts: strings.Fields(s.Bind), Port: s.Port, UnixSocket: s.UnixSocket, UnixSocketMode: s.UnixSocketMode,
		TLS: server.TLS{
			Port: s.TLSPort, CertFile: s.TLSCertFile, KeyFile: s.TLSKeyFile, CAFile: s.TLSCAFile, CADir: s.TLSCADir,
			AuthClients: s.TLSAuthClients, Protocols: s.TLSProtocols,
		},
	}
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
