package conf

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxIncludeDepth = 16

// fileReader applies a redis.conf, and those that it includes.
type fileReader struct {
	settings *Settings
	dir      string   // as given so far: Redis goes there at once, so relative paths start from it
	paths    []string // the settings given that are paths
	saves    bool     // a save line has been read, so the next adds to it
}

// readFile changes the settings that a file names.
func (s *Settings) readFile(path string) error {
	r := fileReader{settings: s}
	if err := r.read(path, 0); err != nil {
		return err
	}
	for _, setting := range s.All() {
		if value := setting.String(); value != "" && slices.Contains(r.paths, setting.Name) {
			_ = setting.Set(r.resolve(value)) // any text will do
		}
	}
	for i, path := range s.Import {
		s.Import[i] = r.resolve(path)
	}
	return nil
}

func (r *fileReader) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}

func (r *fileReader) read(path string, depth int) error {
	lines, _, err := readLines(path)
	if err != nil {
		return err
	}
	for i, line := range lines {
		name, words, err := splitLine(line)
		switch {
		case err != nil || name == "":
		case name == "include":
			err = r.include(words, depth+1)
		default:
			err = r.apply(name, words)
		}
		if _, placed := errors.AsType[lineError](err); placed {
			return err
		} else if err != nil {
			return lineError{fmt.Errorf("%s, line %d: %w", path, i+1, err)}
		}
	}
	return nil
}

// lineError names its file and line, so a file that includes that one need not.
type lineError struct{ error }

// readLines also returns the line ending that the file uses.
func readLines(path string) (lines []string, ending string, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	ending = "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		ending = "\r\n"
	}
	unix := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	return strings.Split(strings.TrimSuffix(unix, "\n"), "\n"), ending, err
}

// splitLine gives the name in lower case, and none for a comment or a blank line.
func splitLine(line string) (name string, words []string, err error) {
	if line = strings.TrimLeft(line, " \t\v\f\ufeff"); line == "" || line[0] == '#' {
		return "", nil, nil
	}
	if words, err = splitWords(line); err != nil || len(words) == 0 {
		return "", nil, err
	}
	if words[0] == "" {
		return "", nil, errors.New("the setting has no name")
	}
	return strings.ToLower(words[0]), words[1:], nil
}

func (r *fileReader) include(words []string, depth int) (err error) {
	if len(words) != 1 {
		return errors.New("include takes one path")
	}
	if depth > maxIncludeDepth {
		return fmt.Errorf("includes are nested more than %d deep: does a file include itself?", maxIncludeDepth)
	}
	paths := []string{r.resolve(words[0])}
	if strings.ContainsAny(words[0], "*?[") {
		paths, err = expand(r.dir, words[0])
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = r.read(paths[i], depth)
	}
	return err
}

func (r *fileReader) apply(name string, words []string) error {
	setting, known := r.settings.Lookup(name)
	switch {
	case !known && !isForeign(name):
		return fmt.Errorf("unknown setting %.64q", name)
	case len(words) == 0:
		return fmt.Errorf("%s needs a value", name)
	case name == "user":
		words = hashSpacedPasswords(words)
	case slices.ContainsFunc(words[1:], func(word string) bool { return strings.HasPrefix(word, "#") }):
		return fmt.Errorf("%s: a comment needs a line of its own", name)
	case name == "save" && r.saves && words[0] != "":
		words = slices.Insert(words, 0, setting.String())
	case name == "dir" && r.dir != "":
		words[0] = r.resolve(words[0])
	case setting.Path:
		r.paths = append(r.paths, setting.Name)
	}
	if err := r.settings.give(name, words); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	r.saves = r.saves || name == "save"
	if name == "dir" {
		r.dir = cmp.Or(r.settings.Dir, ".")
	}
	return nil
}

// hashSpacedPasswords keeps a quoted password in one piece, in rules that will be split at spaces.
func hashSpacedPasswords(rules []string) []string {
	for i, rule := range rules {
		if password, is := strings.CutPrefix(rule, ">"); is && strings.ContainsAny(password, " \t\n\v\f\r") {
			rules[i] = fmt.Sprintf("#%x", sha256.Sum256([]byte(password)))
		}
	}
	return rules
}
