package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"syscall"

	"gridis/conf"
	"gridis/engine"
)

// openLog returns the logger that logfile and log-format describe. It lets every level through.
func openLog(settings *conf.Settings) (*slog.Logger, error) {
	output := io.Writer(os.Stderr)
	if settings.LogFile != "" {
		output = logFile(settings.LogFile)
		if _, err := output.Write(nil); err != nil {
			return nil, fmt.Errorf("logfile: %w", err)
		}
	}
	options := &slog.HandlerOptions{Level: slog.LevelDebug}
	if settings.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(output, options)), nil
	}
	return slog.New(slog.NewTextHandler(output, options)), nil
}

// logLevel is the setting loglevel, which CONFIG SET may change while there is an engine.
type logLevel struct {
	engine atomic.Pointer[engine.Engine]
	fixed  slog.LevelVar // while there is none
}

func (l *logLevel) follow(e *engine.Engine) { l.engine.Store(e) }

// fix also lets go of the engine, so that a logger that outlives it does not keep it in memory.
func (l *logLevel) fix(settings *conf.Settings) {
	l.fixed.Set(settings.Level())
	l.engine.Store(nil)
}

// Level implements slog.Leveler.
func (l *logLevel) Level() slog.Level {
	if e := l.engine.Load(); e != nil {
		return e.Settings().Level()
	}
	return l.fixed.Level()
}

// levelFilter is a slog.Handler that drops the messages below a level.
type levelFilter struct {
	slog.Handler
	least slog.Leveler
}

func (f levelFilter) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= f.least.Level() && f.Handler.Enabled(ctx, level)
}

func (f levelFilter) WithAttrs(attrs []slog.Attr) slog.Handler {
	return levelFilter{f.Handler.WithAttrs(attrs), f.least}
}

func (f levelFilter) WithGroup(name string) slog.Handler {
	return levelFilter{f.Handler.WithGroup(name), f.least}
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
