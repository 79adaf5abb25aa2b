package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"gridis/conf"
	"gridis/engine"
)

// logger is where slog's messages go.
type logger struct {
	settings *conf.Settings
	engine   atomic.Pointer[engine.Engine] // once there is one, CONFIG SET may change the level
}

func startLogger(settings *conf.Settings) (*logger, error) {
	l, output := &logger{settings: settings}, io.Writer(os.Stderr)
	if settings.LogFile != "" {
		output = logFile(settings.LogFile)
		if _, err := output.Write(nil); err != nil {
			return nil, fmt.Errorf("logfile: %w", err)
		}
	}
	if options := (&slog.HandlerOptions{Level: l}); settings.LogFormat == "json" {
		slog.SetDefault(slog.New(slog.NewJSONHandler(output, options)))
	} else {
		slog.SetDefault(slog.New(slog.NewTextHandler(output, options)))
	}
	if len(settings.Unused) > 0 {
		slog.Info("these settings of Redis have no effect in Gridis", "settings", strings.Join(settings.Unused, " "))
	}
	return l, nil
}

// Level implements slog.Leveler.
func (l *logger) Level() slog.Level {
	if e := l.engine.Load(); e != nil {
		return e.Settings().Level()
	}
	return l.settings.Level()
}

// announce tells both whoever started the server and whoever reads its log. A terminal's JSON stays unmixed.
func (l *logger) announce(line string) {
	filed, json := l.settings.LogFile != "", l.settings.LogFormat == "json"
	if filed || json {
		slog.Info(line)
	}
	if filed || !json {
		fmt.Println(line)
	}
}

// noteFailure puts in the logfile what standard error is about to be told.
func (l *logger) noteFailure(err error) {
	if err != nil && l.settings.LogFile != "" {
		slog.Error("stopping", "error", err)
	}
}

// logFile is opened for each message, so that it can be rotated without a signal.
type logFile string

func (path logFile) Write(message []byte) (int, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a reader.
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o640)
	if errors.Is(err, syscall.ENXIO) && path.isPipe() {
		return len(message), nil // nobody is reading
	}
	if err != nil {
		return 0, err
	}
	n, err := file.Write(message)
	return n, errors.Join(err, file.Close())
}

func (path logFile) isPipe() bool {
	info, err := os.Stat(string(path))
	return err == nil && info.Mode().Type() == os.ModeNamedPipe
}
