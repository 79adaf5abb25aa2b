package conf

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gridis/resp"
)

// DefaultsVariable names the environment variable whose flags replace the built-in defaults, as the Docker image's do.
const DefaultsVariable = "GRIDIS_DEFAULTS"

// ParseFlags reads a command line as redis-server does: perhaps a file, and then flags that
// override it. Each --name is followed by one or more words, the first of which may itself start with dashes.
func ParseFlags(args []string) (*Settings, error) { return ParseFlagsOver("", args) }

// ParseFlagsOver is ParseFlags after some other flags, given as one line, which the file overrides too.
func ParseFlagsOver(defaults string, args []string) (*Settings, error) {
	s := Defaults()
	words, err := splitWords(defaults)
	if err == nil {
		err = s.readFlags(words)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", DefaultsVariable, err)
	}
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		if s.File, err = filepath.Abs(args[0]); err != nil {
			return nil, err
		}
		if err := s.readFile(args[0]); err != nil {
			return nil, err
		}
		args = args[1:]
	}
	if err := s.readFlags(args); err != nil {
		return nil, err
	}
	s.launched = s.Clone()
	return s, nil
}

func (s *Settings) readFlags(args []string) error {
	given := map[string][]string{} // the words of the flags so far, by what they set
	for len(args) > 0 {
		if !strings.HasPrefix(args[0], "--") {
			return fmt.Errorf("unexpected argument %q; settings start with --, as in --port 6379, and a file comes first", args[0])
		}
		name, attached := cutFlag(args[0])
		setting, known := s.Lookup(name)
		if !known && !isForeign(name) {
			return fmt.Errorf("unknown setting --%s; --help lists them", name)
		}
		words, err := attachedWords(attached)
		if err != nil {
			return fmt.Errorf("--%s: %w", name, err)
		}
		for args = args[1:]; len(args) > 0 && !s.startsFlag(args[0], len(words) == 0); args = args[1:] {
			words = append(words, args[0])
		}
		if len(words) == 0 && setting.Switch {
			words = []string{"yes"}
		}
		if len(words) == 0 {
			return fmt.Errorf("--%s needs a value", name)
		}
		if words, err = combine(given, setting, words); err == nil {
			err = s.give(name, words)
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", name, err)
		}
	}
	return nil
}

// cutFlag splits "--name", "--name=value" or "--name value" after the name, which it gives in lower case.
func cutFlag(arg string) (name, attached string) {
	arg = strings.TrimPrefix(arg, "--")
	end := strings.IndexFunc(arg, func(r rune) bool { return r == '=' || unicode.IsSpace(r) })
	if end < 0 {
		end = len(arg)
	}
	return strings.ToLower(arg[:end]), arg[end:]
}

// attachedWords takes what follows an equals sign as it is, and splits what follows a space as a line of a file.
func attachedWords(attached string) ([]string, error) {
	if value, isValue := strings.CutPrefix(attached, "="); isValue {
		return []string{value}, nil
	}
	return splitWords(attached)
}

func splitWords(text string) (words []string, err error) {
	split, balanced := resp.AppendWords(nil, []byte(text))
	if !balanced {
		return nil, errors.New("a quote is left open, or closes in the middle of a word")
	}
	for _, word := range split {
		words = append(words, string(word))
	}
	return words, nil
}

// combine returns the words to apply for a flag, after those that were given before it.
// A flag that is repeated adds up or is refused, so that no value is dropped in silence.
func combine(given map[string][]string, setting Setting, words []string) ([]string, error) {
	subject, value := setting.Name, strings.Join(words, " ")
	if fields := strings.Fields(value); subject == "user" && len(fields) > 0 {
		subject = "user " + fields[0]
	}
	earlier, repeated := given[subject]
	switch {
	case !repeated || setting.Help == "" || setting.Cumulative:
	case subject == "save":
		if value != "" {
			words = slices.Concat(earlier, words)
		}
	case value == strings.Join(earlier, " "):
	case setting.Name == "user":
		return nil, fmt.Errorf("%s is given twice; put all its rules after one flag", subject)
	case setting.List:
		return nil, errors.New("it is given twice; put all its values after one flag")
	default:
		return nil, errors.New("it is given twice, with different values")
	}
	given[subject] = words
	return words, nil
}

// startsFlag lets a first value start with dashes, unless it names a setting:
// "--requirepass $UNSET --port 1" must not make "--port" the password.
func (s *Settings) startsFlag(arg string, firstValue bool) bool {
	name, _ := cutFlag(arg)
	_, known := s.Lookup(name)
	return strings.HasPrefix(arg, "--") && (known || isForeign(name) || !firstValue)
}

// WriteHelp lists the settings as flags.
func WriteHelp(w io.Writer) {
	for _, setting := range Defaults().All() {
		if setting.Help != "" {
			fmt.Fprintf(w, "  --%s (default %q)\n      %s\n", setting.Name, setting.Default, setting.Help)
		}
	}
}
