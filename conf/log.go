package conf

import (
	"log/slog"
	"math"
)

// Logging is the settings of the server's messages.
type Logging struct{ LogLevel, LogFile, LogFormat string }

func (l *Logging) settings() []Setting {
	return []Setting{
		{Name: "loglevel", Default: "notice", Value: oneOf{&l.LogLevel, "debug verbose notice warning nothing"},
			Help: "the least of the messages that are logged: debug, verbose, notice, warning or nothing"},
		{Name: "logfile", Scope: Startup, Path: true, Value: text{&l.LogFile},
			Help: `a file to append messages to; "" is standard error`},
		{Name: "log-format", Scope: Startup, Default: "text", Value: oneOf{&l.LogFormat, "text json legacy logfmt"},
			Help: "text or json; Valkey's legacy and logfmt mean text"},
	}
}

// Level is loglevel as slog has it.
func (l *Logging) Level() slog.Level {
	switch l.LogLevel {
	case "debug", "verbose":
		return slog.LevelDebug
	case "warning":
		return slog.LevelWarn
	case "nothing":
		return math.MaxInt32
	}
	return slog.LevelInfo
}
