package conf

import (
	"errors"
	"slices"
	"strings"
)

// userLines gathers a line of an ACL file from each use of the setting. The last line for a user counts.
type userLines struct{ target *[]string }

// String shows nothing, since the lines may hold passwords. ACL LIST shows the users.
func (userLines) String() string { return "" }

func (v userLines) Set(s string) error {
	if strings.Contains(s, "\n") {
		return errors.New("a user's rules are one line")
	}
	if words := strings.Fields(s); len(words) > 0 {
		others := slices.DeleteFunc(slices.Clone(*v.target), isLineOf(words[0]))
		*v.target = append(others, "user "+s)
	}
	return nil
}

// NamesUser reports whether the setting user gives this one.
func (s *Settings) NamesUser(name string) bool { return slices.ContainsFunc(s.Users, isLineOf(name)) }

func isLineOf(user string) func(string) bool {
	return func(line string) bool { return strings.Fields(line)[1] == user }
}
