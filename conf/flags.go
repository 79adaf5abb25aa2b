package conf

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// ParseFlags reads a command line as redis-server does: perhaps a file, and then flags that
// override it. Each --name is followed by one or more words, the first of which may itself start with dashes.
func ParseFlags(args []string) (*Settings, error) {
	s := Defaults()
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		var err error
		if s.File, err = filepath.Abs(args[0]); err != nil {
			return nil, err
		}
		if err := s.readFile(args[0]); err != nil {
			return nil, err
		}
		args = args[1:]
	}
	for len(args) > 0 {
		name, isFlag := strings.CutPrefix(args[0], "--")
		if !isFlag {
			return nil, fmt.Errorf("unexpected argument %q; settings start with --, as in --port 6379", args[0])
		}
		var words []string
		name, attached, hasAttached := strings.Cut(name, "=")
		if hasAttached {
			words = append(words, attached)
		}
		for args = args[1:]; len(args) > 0 && !s.startsFlag(args[0], len(words) == 0); args = args[1:] {
			words = append(words, args[0])
		}
		name = strings.ToLower(name)
		setting, known := s.Lookup(name)
		if !known && !isForeign(name) {
			return nil, fmt.Errorf("unknown setting --%s; --help lists them", name)
		}
		if len(words) == 0 && setting.Switch {
			words = []string{"yes"}
		}
		if len(words) == 0 {
			return nil, fmt.Errorf("--%s needs a value", name)
		}
		if err := s.give(name, words); err != nil {
			return nil, fmt.Errorf("--%s: %w", name, err)
		}
	}
	s.launched = s.Clone()
	return s, nil
}

// startsFlag lets a first value start with dashes, unless it names a setting:
// "--requirepass $UNSET --port 1" must not make "--port" the password.
func (s *Settings) startsFlag(arg string, firstValue bool) bool {
	name, dashed := strings.CutPrefix(arg, "--")
	name, _, _ = strings.Cut(name, "=")
	_, known := s.Lookup(name)
	return dashed && (known || isForeign(strings.ToLower(name)) || !firstValue)
}

// WriteHelp lists the settings as flags.
func WriteHelp(w io.Writer) {
	for _, setting := range Defaults().All() {
		if setting.Help != "" {
			fmt.Fprintf(w, "  --%s (default %q)\n      %s\n", setting.Name, setting.Default, setting.Help)
		}
	}
}
