// Gridis is a cache server and data grid that speaks the Redis protocol.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"gridis/conf"
	"gridis/node"
	"gridis/replication/backup"
)

func main() {
	args := os.Args[1:]
	switch {
	case len(args) > 0 && (args[0] == "backup" || args[0] == "restore"):
		exitIfFailed(transfer(args[0], args[1:]))
	case slices.Contains(args, "--help") || slices.Equal(args, []string{"-h"}):
		fmt.Print("Gridis is a cache server and data grid that speaks the Redis protocol.\n\n",
			"Usage: gridis [redis.conf] [--setting value]...\n       ", backup.Usage, "\n       gridis --help | --version\n\nSettings:\n")
		conf.WriteHelp(os.Stdout)
	case slices.Contains(args, "--version") || slices.Equal(args, []string{"-v"}):
		fmt.Println("gridis", node.Version())
	default:
		exitIfFailed(serve(args))
	}
}

func exitIfFailed(err error) {
	if err != nil && err != flag.ErrHelp {
		fmt.Fprintln(os.Stderr, "gridis:", err)
		os.Exit(1)
	}
}

func transfer(verb string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	client := backup.Client{Output: os.Stdout, Progress: os.Stderr}
	if verb == "backup" {
		return client.Backup(ctx, args)
	}
	return client.Restore(ctx, args)
}

func serve(args []string) error {
	// A terminal that closes, or a log's reader that goes away, must not end the server without a save.
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	settings, err := conf.ParseFlagsOver(os.Getenv(conf.DefaultsVariable), args)
	if err != nil {
		return err
	}
	launcher, err := node.NewLauncher(settings, nil)
	if err != nil {
		return err
	}
	slog.SetDefault(launcher.Logger())
	findMemoryLimit(settings)
	go limitGarbage(launcher.Settings)
	// A loop that sleeps in epoll_wait holds on to its P for a while, so keep one for everything else.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), settings.EventLoops+1))

	if settings.ClusterRecover {
		lost, err := launcher.Recover(context.Background())
		if err == nil {
			announceRecovery(settings, lost)
		}
		return err
	}
	n, err := launcher.Start(context.Background())
	if err != nil {
		return err
	}
	// Until now a signal ends the process at once, which loses nothing.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	announceReady(settings, n)
	awaitStop(n, signals)
	// A second signal may cut short a single node's last save, but not a member's handing over.
	if !settings.Clustered() {
		signal.Stop(signals)
	}
	err = n.Close()
	if errors.Is(n.Err(), node.ErrRemoved) {
		announce(settings, "This member has been removed from the cluster, and stops. Its directory can be deleted.")
	}
	return err
}

// awaitStop returns once the node has stopped by itself, or has begun to because of a signal.
func awaitStop(n *node.Node, signals <-chan os.Signal) {
	for {
		select {
		case <-n.Done():
			return
		case <-signals:
			err := n.Shutdown()
			if err == nil {
				return
			}
			slog.Error("not stopping, because the data could not be saved; SHUTDOWN NOSAVE stops anyway", "error", err)
		}
	}
}
