package conf

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gridis/internal/atomicfile"
	"gridis/resp"
)

// ErrNoFile is in Redis's words.
var ErrNoFile = errors.New("The server is running without a config file") //nolint:staticcheck // a reply

// Rewrite makes the file that the server started from give these settings, and these
// users, as lines of an ACL file. It touches only the lines that would give anything else.
func (s *Settings) Rewrite(users []string) error {
	if s.File == "" {
		return ErrNoFile
	}
	filed := Defaults()
	if err := filed.readFile(s.File); err != nil {
		return err
	}
	lines, ending, err := readLines(s.File)
	if err != nil {
		return err
	}
	current, launched := s.All(), s.launched.All()
	for i, was := range filed.All() {
		setting := current[i]
		if setting.Scope == Startup {
			setting = launched[i] // not the port that 0 turned out to be
		}
		if !setting.Unwritten && setting.spelling() != was.spelling() {
			lines = replaceLines(lines, setting, setting.lines(slices.ContainsFunc(lines, isInclude)))
		}
	}
	if !slices.Equal(users, filed.Users) {
		var quoted []string
		for _, user := range users {
			quoted = append(quoted, joinWords(strings.Split(user, " ")...))
		}
		lines = replaceLines(lines, Setting{Name: "user"}, quoted)
	}
	return replaceFile(s.File, strings.Join(lines, ending)+ending)
}

// spelling is a value that means the same wherever it is read.
func (s Setting) spelling() string {
	if path, err := filepath.Abs(s.String()); err == nil && s.Path && s.String() != "" {
		return path
	}
	return s.String()
}

func (s Setting) lines(afterIncludes bool) (lines []string) {
	words := []string{s.spelling()}
	if s.List && words[0] != "" {
		words = strings.Fields(words[0])
	}
	if s.Name == "save" && afterIncludes && words[0] != "" {
		lines = append(lines, `save ""`) // or the rules would add to those included
	}
	return append(lines, s.Name+" "+joinWords(words...))
}

func joinWords(words ...string) string {
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
			words[i] = string(resp.AppendQuoted(nil, []byte(word)))
		}
	}
	return strings.Join(words, " ")
}

func isInclude(line string) bool {
	name, _, _ := splitLine(line)
	return name == "include"
}

// replaceLines puts the new lines where the setting was last given, or at the end if an include could override that.
func replaceLines(lines []string, setting Setting, with []string) (kept []string) {
	place := -1
	for _, line := range lines {
		name, _, _ := splitLine(line)
		if name != "" && (name == setting.Name || name == setting.Alias) {
			place = len(kept)
			continue
		}
		kept = append(kept, line)
		if name == "include" {
			place = -1
		}
	}
	if place < 0 {
		place = len(kept)
	}
	return slices.Insert(kept, place, with...)
}

// replaceFile keeps the file's permissions, and any symbolic link to it.
func replaceFile(path, text string) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, text, old.Mode())
}
