package node

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"

	"gridis/conf"
)

// Options configures a node. The zero value is a server that stores nothing, on a free port of 127.0.0.1.
type Options struct {
	// Dir is the data directory, which is made if it is missing and stays after Close.
	// With one, the node keeps a log and snapshots as the gridis command does. With none, it touches no file of its own.
	Dir string
	// Import names RDB files of Redis or Valkey, to load into a node that has no data yet.
	Import []string
	// Users holds the default tenant's users, each as its name and then its ACL rules: "app on >secret ~* +@all".
	Users []string
	// Admin opens the admin port on a free port, unless the setting admin-port names one.
	Admin bool
	// Settings holds any of those in docs/settings.md, by name: {"maxmemory": "100mb", "port": "6379"}.
	// A setting of several words has spaces between them.
	Settings map[string]string
	// ConfigFile is a redis.conf, which the other fields override.
	ConfigFile string
	// Logger takes the node's messages. If it is nil they go where logfile says, by default to standard error.
	Logger *slog.Logger
}

// These replace the gridis command's defaults.
const (
	// An event loop needs a spare P, and GOMAXPROCS is not a node's to raise.
	embeddedDefaults = "--port 0 --event-loops 0"
	// With no name for a dump, none is looked for in the working directory.
	memoryDefaults = ` --appendonly no --save "" --dbfilename ""`
	// The logger's own level then decides.
	loggerDefaults = " --loglevel debug"
)

func (o Options) launcher() (*Launcher, error) {
	settings, err := o.parse()
	if err != nil {
		return nil, fmt.Errorf("node.Options: %w", err)
	}
	l, err := NewLauncher(settings, o.Logger)
	if err != nil {
		return nil, err
	}
	l.freeAdminPort = o.Admin && settings.AdminPort == 0
	l.freePeerPort = settings.Port == 0 && settings.TLSPort == 0 && settings.PeerPort == 0
	return l, nil
}

func (o Options) parse() (*conf.Settings, error) {
	args, err := o.flags()
	if err != nil {
		return nil, err
	}
	defaults := embeddedDefaults
	if o.Logger != nil {
		defaults += loggerDefaults
	}
	s, err := conf.ParseFlagsOver(defaults, args)
	if err == nil && !s.DirGiven {
		s, err = conf.ParseFlagsOver(defaults+memoryDefaults, args)
	}
	switch {
	case err != nil:
		return nil, err
	case !s.DirGiven && s.Clustered():
		return nil, errors.New("a member of a cluster needs a Dir")
	case !s.DirGiven && !s.MemoryOnly():
		return nil, errors.New("appendonly and save need a Dir")
	case o.Logger != nil && (s.LogFile != "" || s.LogFormat != conf.Defaults().LogFormat):
		return nil, errors.New("logfile and log-format cannot be given with a Logger")
	}
	return s, nil
}

// flags spells the options as a command line, so that they are checked as one is.
func (o Options) flags() (args []string, err error) {
	if o.ConfigFile != "" {
		path, err := filepath.Abs(o.ConfigFile) // so that it cannot be taken for a flag
		if err != nil {
			return nil, err
		}
		args = append(args, path)
	}
	add := func(name string, values ...string) {
		for _, value := range values {
			args = append(args, "--"+name+"="+value)
		}
	}
	if o.Dir != "" {
		add("dir", o.Dir)
	}
	add("import", o.Import...)
	add("user", o.Users...)
	for _, name := range slices.Sorted(maps.Keys(o.Settings)) {
		if !conf.IsSetting(name) {
			return nil, fmt.Errorf("there is no setting named %q", name)
		}
		add(name, o.Settings[name])
	}
	return args, nil
}
