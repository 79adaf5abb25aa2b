package conf

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// SaveRule asks for a snapshot once there have been both so many seconds and so many changes.
type SaveRule struct{ Seconds, Changes int64 }

// SaveRules is the setting save.
type SaveRules []SaveRule

func (rules *SaveRules) String() string {
	var words []string
	for _, rule := range *rules {
		words = append(words, fmt.Sprintf("%d %d", rule.Seconds, rule.Changes))
	}
	return strings.Join(words, " ")
}

// Set replaces all the rules.
func (rules *SaveRules) Set(s string) error {
	errInvalid := errors.New("Invalid save parameters") //nolint:staticcheck // Redis's words
	words := strings.Fields(s)
	if len(words)%2 != 0 {
		return errInvalid
	}
	var parsed SaveRules
	for ; len(words) > 0; words = words[2:] {
		seconds, errSeconds := strconv.ParseInt(words[0], 10, 32)
		changes, errChanges := strconv.ParseInt(words[1], 10, 64)
		if errSeconds != nil || errChanges != nil || seconds < 1 || changes < 0 {
			return errInvalid
		}
		parsed = append(parsed, SaveRule{seconds, changes})
	}
	*rules = parsed
	return nil
}

// MemoryOnly reports whether the settings ask for nothing to be stored.
func (s *Settings) MemoryOnly() bool { return !s.AppendOnly && len(s.Save) == 0 }
