package command

import (
	"slices"
	"strings"

	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/fence"
)

// Request is a command with its words.
type Request struct {
	Spec  *Spec
	Words [][]byte // the name included
}

// Args is the words after the name.
func (r Request) Args() [][]byte { return r.Words[r.Spec.nameWords:] }

// KeyShards is the shards of the keys that the request names.
func (r Request) KeyShards() (shards store.Shards) {
	for key := range r.Spec.KeysIn(r.Args()) {
		shards |= store.ShardOf(key)
	}
	return shards
}

// Shards is what a transaction must hold before it runs the request nested.
func (r Request) Shards() store.Shards {
	if r.Spec.Scope > ScopeWidening {
		return store.AllShards
	}
	return r.KeyShards()
}

// Footprint is what the request is known to need before it runs.
func (r Request) Footprint() (f fence.Footprint) {
	switch s := r.Spec; {
	case len(s.Keys) == 0 && s.Merge != NoMerge:
		f.Whole = store.AllShards
	case s.Scope == ScopeComputed: // it may use its keys' neighbours
		f.Whole = r.KeyShards()
	default:
		for key := range s.KeysIn(r.Args()) {
			f.AddKey(key)
		}
	}
	return f
}

// OnlyReads reports whether the command is flagged ReadOnly.
func (r Request) OnlyReads() bool { return r.Spec.Is(ReadOnly) }

// MayBreakConstraint reports whether the request writes a key that some constraint concerns.
func (r Request) MayBreakConstraint(t *tenant.Tenant) bool {
	if !t.Keysets.HasConstraints() || !r.Spec.Is(Write) {
		return false
	}
	for key := range r.Spec.KeysIn(r.Args()) {
		if t.Keysets.ConstrainsKey(key) {
			return true
		}
	}
	return false
}

// Blocks reports whether the request may wait. A command that has a BLOCK option waits only if it is given that.
func (r Request) Blocks() bool {
	if !r.Spec.Is(Blocking) || !strings.Contains(r.Spec.Syntax, "[BLOCK ") {
		return r.Spec.Is(Blocking)
	}
	// A keyset, an attribute, a group or a stream may be named "block" too.
	args := r.Args()
	firstOption := slices.IndexFunc(strings.Fields(r.Spec.Syntax), func(word string) bool { return word != strings.ToLower(word) })
	for i := firstOption; i < len(args) && !Is(args[i], "STREAMS"); i++ {
		switch {
		case Is(args[i], "BLOCK"):
			return true
		case Is(args[i], "GROUP"):
			i += 2
		case Is(args[i], "SORTBY"):
			i++
		}
	}
	return false
}

// ErrArity is for a count of arguments that is wrong in a way that the arity cannot say.
func (r Request) ErrArity() error { return r.Spec.errArity() }
