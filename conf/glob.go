package conf

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// expand lists the files that a pattern matches, in order, by the rules of glob(3). A relative one starts from dir.
// filepath.Glob differs: its wildcards match a leading dot, it lacks [!a] and [[:digit:]], and dir would be a pattern too.
func expand(dir, pattern string) ([]string, error) {
	if filepath.IsAbs(pattern) {
		dir = "/"
	}
	paths := []string{dir}
	for part := range strings.SplitSeq(filepath.ToSlash(pattern), "/") {
		var matches []string
		for _, parent := range paths {
			names, err := matchingNames(filepath.Clean(parent), part)
			if err != nil {
				return nil, fmt.Errorf("the pattern %q is not valid: %w", pattern, err)
			}
			for _, name := range names {
				matches = append(matches, filepath.Join(parent, name))
			}
		}
		paths = matches
	}
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return os.IsNotExist(err) || err == nil && info.IsDir()
	}), nil
}

// matchingNames is the entries of a directory that one part of a pattern matches.
func matchingNames(dir, part string) (names []string, err error) {
	if !strings.ContainsAny(part, `*?[\`) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, nil
		}
		return []string{part}, nil
	}
	matcher, err := regexp.Compile("(?s)^" + globToken.ReplaceAllStringFunc(part, translateToken) + "$")
	if err != nil {
		return nil, err
	}
	wantsHidden := strings.HasPrefix(strings.TrimPrefix(part, `\`), ".")
	entries, _ := os.ReadDir(dir) // what cannot be listed has no matches
	for _, entry := range entries {
		if name := entry.Name(); matcher.MatchString(name) && (wantsHidden || name[0] != '.') {
			names = append(names, name)
		}
	}
	return names, nil
}

var (
	// globToken is a set in brackets, an escaped character, or any other. A ] that comes first in a set is a member.
	globToken = regexp.MustCompile(`(?s)\[[!^]?\]?(?:\[:[a-z]+:\]|\\.|[^\]])*\]|\\.|.`)
	// setMember is what a regular expression would read otherwise than a glob, within a set.
	setMember = regexp.MustCompile(`(?s)\[:[a-z]+:\]|\\.|[\[\]]`)
)

// translateToken gives a globToken's regular expression.
func translateToken(token string) string {
	switch {
	case token == "*":
		return ".*"
	case token == "?":
		return "."
	case token[0] == '\\' && len(token) > 1:
		return regexp.QuoteMeta(token[1:])
	case token[0] != '[' || len(token) <= len("[]"):
		return regexp.QuoteMeta(token)
	}
	open, members := "[", token[1:len(token)-1]
	if members[0] == '!' || members[0] == '^' {
		open, members = "[^", members[1:]
	}
	return open + setMember.ReplaceAllStringFunc(members, func(member string) string {
		if strings.HasPrefix(member, "[:") {
			return member
		}
		return fmt.Sprintf(`\x{%x}`, []rune(strings.TrimPrefix(member, `\`))[0])
	}) + "]"
}
