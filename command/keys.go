package command

import (
	"iter"
	"math"
	"slices"
	"strings"

	"gridis/resp"
)

// Access is what a command does to a key, in the words of COMMAND GETKEYSANDFLAGS.
// ACLs want read permission for "access", and write permission for a change.
type Access string

// The kinds of access.
const (
	Inspects   Access = "RO"               // shows only facts about it, such as its length
	Reads      Access = "RO access"        // shows its contents, or copies them
	Refreshes  Access = "RW access"        // shows its contents, and may update a cache within it
	Inserts    Access = "RW insert"        // only adds to it
	Changes    Access = "RW update"        // may replace some contents, and shows none
	Updates    Access = "RW access update" // may replace contents, and shows some
	Removes    Access = "RW delete"        // removes contents, and shows none
	Takes      Access = "RW access delete" // removes contents, and shows them
	Overwrites Access = "OW update"        // replaces it unseen
	Creates    Access = "OW insert"        // writes it only if it is missing
	Deletes    Access = "RM delete"        // deletes it unseen
)

// IsBlind reports whether the command's effect is the same whatever the key's contents are.
func (a Access) IsBlind() bool {
	return a == Inserts || a == Overwrites || a == Creates || a == Deletes
}

// Shows reports whether the command reveals the key's contents.
func (a Access) Shows() bool { return strings.Contains(string(a), "access") }

// Keys says which of a command's Args are keys.
type Keys struct {
	Access      Access
	First, Last int // a negative Last counts from the end
	Step        int
	// Counted means that Args[First] is a count, and that many keys follow it.
	Counted bool
	// Find, if set, returns the keys as Args[first:end]. It sees any arguments that pass the arity check.
	Find func(args [][]byte) (first, end int)
	// AccessFor, if set, narrows Access for particular arguments.
	AccessFor func(args [][]byte) Access
}

// Key declares that the first argument is the only key.
func Key(access Access) []Keys { return []Keys{KeyAt(0, access)} }

// EveryKey declares that all the arguments are keys.
func EveryKey(access Access) []Keys { return []Keys{KeyRange(0, -1, access)} }

// KeyAt declares one key.
func KeyAt(index int, access Access) Keys { return KeyRange(index, index, access) }

// KeyRange declares a run of keys.
func KeyRange(first, last int, access Access) Keys {
	return Keys{Access: access, First: first, Last: last}
}

// CountedKeys declares the keys that follow a count at index.
func CountedKeys(index int, access Access) Keys {
	return Keys{Access: access, First: index, Counted: true}
}

// In finds the keys among some arguments. It gives none for a bad count, which the handler will then refuse.
func (k *Keys) In(args [][]byte) (first, end, step int) {
	step = max(k.Step, 1)
	switch {
	case k.Find != nil:
		first, end = k.Find(args)
	case k.Counted:
		if count, ok := resp.ParseInt(args[k.First]); ok && count > 0 && count <= int64((len(args)-k.First-1)/step) {
			first, end = k.First+1, k.First+1+int(count)*step
		}
	case k.Last < 0:
		first, end = k.First, len(args)+k.Last+1
	default:
		first, end = k.First, min(k.Last+1, len(args))
	}
	return first, end, step
}

// AccessIn is what a request with these arguments does to the keys.
func (k *Keys) AccessIn(args [][]byte) Access {
	if k.AccessFor != nil {
		return k.AccessFor(args)
	}
	return k.Access
}

// KeysIn yields the keys, each with its declaration, among arguments that have passed the arity check.
func (s *Spec) KeysIn(args [][]byte) iter.Seq2[[]byte, *Keys] {
	return func(yield func([]byte, *Keys) bool) {
		for k := range s.Keys {
			for i, end, step := s.Keys[k].In(args); i < end; i += step {
				if !yield(args[i], &s.Keys[k]) {
					return
				}
			}
		}
	}
}

// SoleKey is the place among a request's Words of the one key that the command always has, or else 0.
func (s *Spec) SoleKey() int { return s.soleKey }

func (s *Spec) findSoleKey() int {
	if len(s.Keys) != 1 || s.HasMovableKeys() || s.Keys[0].First != s.Keys[0].Last {
		return 0
	}
	if word := s.nameWords + s.Keys[0].First; word < max(s.arity, -s.arity) {
		return word
	}
	return 0
}

// HasMovableKeys reports whether finding the keys takes more than their positions.
func (s *Spec) HasMovableKeys() bool {
	return slices.ContainsFunc(s.Keys, func(k Keys) bool { return k.Counted || k.Find != nil })
}

// KeyCount parses a numkeys that must be positive.
func KeyCount(arg []byte) (int64, error) {
	return IntIn(arg, 1, math.MaxInt64, resp.Error("ERR numkeys should be greater than 0"))
}

// SplitKeys divides what follows a count of keys into the keys and the other arguments.
func SplitKeys(count int64, rest [][]byte) (keys, args [][]byte, err error) {
	switch {
	case count > int64(len(rest)):
		return nil, nil, resp.Error("ERR Number of keys can't be greater than number of args")
	case count < 0:
		return nil, nil, resp.Error("ERR Number of keys can't be negative")
	}
	return rest[:count], rest[count:], nil
}
