// Gridis is a cache server and data grid that speaks the Redis protocol.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/conf"
	"gridis/server"
)

// version is replaced at link time in a release.
var version = "0.1.0-dev"

func main() {
	args := os.Args[1:]
	switch {
	case slices.Contains(args, "--help") || slices.Equal(args, []string{"-h"}):
		fmt.Print("Gridis is a cache server and data grid that speaks the Redis protocol.\n\n",
			"Usage: gridis [--setting value]...\n       gridis --help | --version\n\nSettings:\n")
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

func serve(args []string) error {
	settings, err := conf.ParseFlags(args)
	if err != nil {
		return err
	}
	signalled, stopSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stopSignals()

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
	engine, err := command.NewEngine(command.EngineOptions{Table: catalog.Table(), Settings: settings, Version: version})
	if err != nil {
		return err
	}
	defer engine.Close()
	front, err := server.Serve(engine, listeners, settings.EventLoops)
	if err != nil {
		return err
	}
	fmt.Printf("Gridis %s is ready on %s, keeping data in memory only\n", version, strings.Join(addresses, " and "))

	select {
	case <-signalled.Done():
	case <-engine.ShutdownRequested():
	}
	stopSignals()
	front.Close()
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
