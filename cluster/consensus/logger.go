package consensus

import (
	"context"
	"fmt"
	"log/slog"

	"go.etcd.io/raft/v3"
)

// logger writes Raft's messages at the debug level, because with so many groups elections are routine.
type logger struct {
	raft.Logger // for the calls that end the process
	log         *slog.Logger
}

func newLogger(log *slog.Logger) logger {
	return logger{&raft.DefaultLogger{Logger: slog.NewLogLogger(log.Handler(), slog.LevelError)}, log}
}

func (l logger) Infof(format string, args ...any) {
	if l.log.Enabled(context.Background(), slog.LevelDebug) {
		l.log.Debug("raft: " + fmt.Sprintf(format, args...))
	}
}

func (l logger) Warningf(format string, args ...any) { l.Infof(format, args...) }
func (l logger) Info(args ...any)                    { l.Infof("%v", args) }
func (l logger) Warning(args ...any)                 { l.Infof("%v", args) }
