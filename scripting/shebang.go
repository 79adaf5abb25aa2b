package scripting

import (
	"slices"
	"strings"

	"gridis/resp"
)

// Flags are what a script or function declares about itself.
type Flags uint8

// The flags. The values are stored.
const (
	NoWrites Flags = 1 << iota
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlotKeys
	// Declared is set for all but a script with no shebang, which is judged command by command.
	Declared
)

var flagNames = []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

// Names lists the flags as they are written.
func (f Flags) Names() (names []string) {
	for bit, name := range flagNames {
		if f&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (f *Flags) add(name string) (known bool) {
	bit := slices.Index(flagNames, name)
	if bit >= 0 {
		*f |= 1 << bit
	}
	return bit >= 0
}

// splitShebang returns the words of a source's first line, or none if it is
// malformed. The body keeps the line break, so that line numbers hold.
func splitShebang(source string) (words []string, body string) {
	end := strings.IndexByte(source, '\n')
	if end < 0 {
		return nil, ""
	}
	split, balanced := resp.AppendWords(nil, []byte(source[:end]))
	for i := 0; balanced && i < len(split); i++ {
		words = append(words, string(split[i]))
	}
	return words, source[end:]
}

// FlagsOf is what a script's source declares, or no flags if its shebang is malformed.
func FlagsOf(source string) Flags {
	flags, _, _ := scriptFlags(source) // running it reports the error
	return flags
}

// scriptFlags reads "#!lua flags=a,b", if the source starts with it.
func scriptFlags(source string) (flags Flags, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return 0, source, nil
	}
	words, body := splitShebang(source)
	switch {
	case body == "":
		return 0, "", refusal("Invalid script shebang")
	case len(words) == 0:
		return 0, "", refusal("Invalid engine in script shebang")
	case words[0] != "#!lua":
		return 0, "", refusal("Unexpected engine in script shebang: %s", words[0])
	}
	for _, option := range words[1:] {
		names, isFlags := strings.CutPrefix(option, "flags=")
		if !isFlags {
			return 0, "", refusal("Unknown lua shebang option: %s", option)
		}
		for name := range strings.SplitSeq(names, ",") {
			if names != "" && !flags.add(name) {
				return 0, "", refusal("Unexpected flag in script shebang: %s", name)
			}
		}
	}
	return flags | Declared, body, nil
}

// libraryName reads "#!lua name=mylib".
func libraryName(source string) (name, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return "", "", refusal("Missing library metadata")
	}
	words, body := splitShebang(source)
	if len(words) == 0 {
		return "", "", refusal("Invalid library metadata")
	}
	named := false
	for _, option := range words[1:] {
		label, value, valued := strings.Cut(option, "=")
		switch {
		case !valued || !strings.EqualFold(label, "name"):
			return "", "", refusal("Invalid metadata value given: %s", option)
		case named:
			return "", "", refusal("Invalid metadata value, name argument was given multiple times")
		}
		name, named = value, true
	}
	switch engine := words[0][len("#!"):]; {
	case !named:
		return "", "", refusal("Library name was not given")
	case !libraryNames.MatchString(name):
		return "", "", errLibraryName
	case !strings.EqualFold(engine, "lua"):
		return "", "", refusal("Engine '%s' not found", engine)
	}
	return name, body, nil
}
