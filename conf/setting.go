package conf

import (
	"flag"
	"fmt"
	"strings"
)

// Scope says who may change a setting, and when.
type Scope uint8

// The scopes.
const (
	Server    Scope = iota // operators, at any time
	Startup                // only the file and flags
	Quota                  // as Server, but any other tenant reads its own in place of the server's
	PerTenant              // each tenant for itself; the flag gives its first value
)

// Setting describes one field of a Settings.
type Setting struct {
	Name    string
	Alias   string // an older name, or Valkey's
	Default string
	Help    string // empty for a Redis setting that is accepted and has no effect
	Scope   Scope
	Secret  bool
	Switch  bool // as a flag with no value, it means yes
	List    bool // it takes several words
	Path    bool // in a file, a relative one starts from dir
	// Cumulative says that its Value adds each use to those before, so that its flag may be repeated.
	Cumulative bool
	// Unwritten keeps it out of CONFIG REWRITE: it is for one start, or a secret that the file may not be meant to hold.
	Unwritten bool
	flag.Value
}

// Defaults returns the settings with nothing given.
func Defaults() *Settings {
	s := new(Settings)
	for _, setting := range s.All() {
		if err := setting.Set(setting.Default); err != nil {
			panic(fmt.Sprintf("conf: the default of %s: %v", setting.Name, err))
		}
	}
	return s
}

// Clone returns a copy that may be changed.
func (s *Settings) Clone() *Settings {
	clone := *s
	return &clone
}

// Lookup finds a setting by either of its names, in any letter case.
func (s *Settings) Lookup(name string) (Setting, bool) {
	for _, setting := range s.All() {
		if strings.EqualFold(name, setting.Name) || setting.Alias != "" && strings.EqualFold(name, setting.Alias) {
			return setting, true
		}
	}
	return Setting{}, false
}
