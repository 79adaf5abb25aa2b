package acl

import (
	"slices"
	"strings"

	"gridis/internal/glob"
)

// Permission is what may be done to a key. A check for no Permission passes if either is granted.
type Permission uint8

// The permissions, which combine.
const (
	Read Permission = 1 << iota
	Write
)

// Selector is some commands, with the keys and channels that they may use. A
// request is allowed if one of its user's selectors allows all of it.
type Selector struct {
	catalog              *Catalog
	commands             commandSet
	allKeys, allChannels bool
	keys                 []keyPattern
	channels             []string
}

type keyPattern struct {
	glob  string
	grant Permission
}

func (p keyPattern) String() string {
	return [...]string{Read: "%R~", Write: "%W~", Read | Write: "~"}[p.grant] + p.glob
}

// AllowsCommand reports whether a command may run with these arguments, whatever its keys and channels.
func (s *Selector) AllowsCommand(id string, args [][]byte) bool {
	if s.commands.flipped == nil {
		return s.commands.fromAll
	}
	return s.commands.allows(s.catalog.numbers[id], args)
}

// AllowsSome reports whether a command may run with some arguments.
func (s *Selector) AllowsSome(id string) bool {
	return s.AllowsCommand(id, nil) || s.commands.firstArgs[s.catalog.numbers[id]] != nil
}

// AllowsKey reports whether one pattern gives all that is needed of a key.
func (s *Selector) AllowsKey(key []byte, need Permission) bool {
	return s.allKeys || slices.ContainsFunc(s.keys, func(p keyPattern) bool { return need&^p.grant == 0 && glob.Match(p.glob, key) })
}

// AllowsEveryKey is AllowsKey for keys that are not known yet.
func (s *Selector) AllowsEveryKey(need Permission) bool { return s.AllowsKeysUnder("", need) }

// AllowsKeysUnder is AllowsKey for all the keys that start with prefix.
func (s *Selector) AllowsKeysUnder(prefix string, need Permission) bool {
	return s.allKeys || slices.ContainsFunc(s.keys, func(p keyPattern) bool {
		stem, open := strings.CutSuffix(p.glob, "*")
		return need&^p.grant == 0 && open && !strings.ContainsAny(stem, `?[\`) && strings.HasPrefix(prefix, stem)
	})
}

// AllowsChannel reports whether a channel may be used. A pattern of channels must be one of the selector's own.
func (s *Selector) AllowsChannel(name []byte, isPattern bool) bool {
	return s.allChannels || slices.ContainsFunc(s.channels, func(pattern string) bool {
		if isPattern {
			return pattern == string(name)
		}
		return glob.Match(pattern, name)
	})
}

// Commands is the rules for commands.
func (s *Selector) Commands() string { return s.commands.String() }

// Keys is the rules for keys.
func (s *Selector) Keys() string {
	if s.allKeys {
		return "~*"
	}
	rules := make([]string, len(s.keys))
	for i, p := range s.keys {
		rules[i] = p.String()
	}
	return strings.Join(rules, " ")
}

// Channels is the rules for channels.
func (s *Selector) Channels() string {
	switch {
	case s.allChannels:
		return "&*"
	case len(s.channels) == 0:
		return ""
	}
	return "&" + strings.Join(s.channels, " &")
}

// rules rebuild the selector from a new one, whichever channels that starts with.
func (s *Selector) rules() []string {
	channels := s.Channels()
	if !s.allChannels {
		channels = "resetchannels " + channels
	}
	return words(s.Keys() + " " + channels + " " + s.Commands())
}

func (s *Selector) clone() *Selector {
	clone := *s
	clone.commands.rules, clone.keys, clone.channels = slices.Clone(s.commands.rules), slices.Clone(s.keys), slices.Clone(s.channels)
	return &clone
}

func (s *Selector) apply(rule string) error {
	switch lower := strings.ToLower(rule); {
	case lower == "allkeys" || rule == "~*" || lower == "resetkeys":
		s.allKeys, s.keys = lower != "resetkeys", nil
	case lower == "allchannels" || rule == "&*" || lower == "resetchannels":
		s.allChannels, s.channels = lower != "resetchannels", nil
	case lower == "allcommands" || lower == "nocommands":
		s.commands = commandSet{fromAll: lower == "allcommands"}
	case lower == "alldbs": // Valkey writes it for each user, and it is always so here
	case lower == "resetdbs" || strings.HasPrefix(lower, "db="):
		return errDatabases
	case rule[0] == '+' || rule[0] == '-':
		return s.commands.add(s.catalog, lower)
	case rule[0] == '~' || rule[0] == '%':
		return s.addKeys(rule)
	case rule[0] == '&':
		return s.addChannels(rule[1:])
	default:
		return errSyntax
	}
	return nil
}

var grants = map[string]Permission{"": Read | Write, "%R": Read, "%W": Write, "%RW": Read | Write, "%WR": Read | Write}

func (s *Selector) addKeys(rule string) error {
	letters, pattern, _ := strings.Cut(rule, "~")
	grant := grants[strings.ToUpper(letters)]
	switch {
	case s.allKeys:
		return errAfterKeys
	case grant == 0 || hasSpace(pattern):
		return errSyntax
	}
	at := slices.IndexFunc(s.keys, func(p keyPattern) bool { return p.glob == pattern })
	if at < 0 {
		at, s.keys = len(s.keys), append(s.keys, keyPattern{glob: pattern})
	}
	// This one is written as ~*, which no pattern may follow when the rules are read back.
	s.keys[at].grant |= grant
	if s.keys[at] == (keyPattern{"*", Read | Write}) {
		s.allKeys, s.keys = true, nil
	}
	return nil
}

func (s *Selector) addChannels(pattern string) error {
	switch {
	case s.allChannels:
		return errAfterChannels
	case hasSpace(pattern):
		return errSyntax
	case !slices.Contains(s.channels, pattern):
		s.channels = append(s.channels, pattern)
	}
	return nil
}
