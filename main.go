// Gridis is a cache server and data grid that speaks the Redis protocol.
package main

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"gridis/command/catalog"
	"gridis/conf"
	"gridis/engine"
	"gridis/persist"
	"gridis/persist/disk"
	"gridis/server"
	"gridis/session"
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
	// A terminal that closes, or a log's reader that goes away, must not end the server without a save.
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	settings, err := conf.ParseFlagsOver(os.Getenv(conf.DefaultsVariable), args)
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

	if err := reserveDescriptors(settings); err != nil {
		return err
	}
	if err := findACLFile(settings); err != nil {
		return err
	}
	p := &process{settings: settings, log: log}
	if p.listeners, settings.Port, err = server.Listen(endpoints(settings)); err != nil {
		return err
	}
	if !settings.MemoryOnly() {
		dir, err := disk.OpenLocked(settings.Dir)
		if err != nil {
			return err
		}
		defer dir.Close()
		if err := checkImport(settings, dir); err != nil {
			return err
		}
		if settings.AcceptLogLoss && !settings.ClusterRecover {
			if err := persist.AcceptLogLoss(dir); err != nil {
				return err
			}
		}
		p.dir = dir
	}
	if settings.Clustered() {
		return serveMember(p)
	}
	return serveAlone(p)
}

// process is what a single node and a member have in common.
type process struct {
	settings  *conf.Settings
	log       *logger
	listeners []net.Listener
	dir       disk.Dir // nil if nothing is stored
}

func (p *process) newEngine(options engine.Options) (*engine.Engine, error) {
	options.Table, options.Settings, options.Version = catalog.Table(), p.settings, version
	e, err := engine.New(options)
	p.log.engine.Store(e)
	return e, err
}

// open serves clients and the admin port, until stop.
func (p *process) open(e *engine.Engine) (stop func(), err error) {
	sessions := session.NewRegistry(e)
	stopAdmin, err := startAdmin(sessions)
	if err != nil {
		return nil, err
	}
	front, err := server.Serve(sessions, p.listeners, p.settings.EventLoops)
	if err != nil {
		stopAdmin()
		return nil, err
	}
	return sync.OnceFunc(func() {
		front.Close()
		stopAdmin()
	}), nil
}

// ready says so, and returns the signals that ask the server to stop.
func (p *process) ready(promise string) chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	var addresses []string
	for _, listener := range p.listeners {
		addresses = append(addresses, listener.Addr().String())
	}
	p.log.announce(fmt.Sprintf("Gridis %s is ready on %s, %s", version, strings.Join(addresses, " and "), promise))
	return signals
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
