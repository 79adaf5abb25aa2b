// Package command is the command table, and what a handler sees. It does not know who calls, or where keys live.
//
// Handlers live in sub-packages, one for each Family. A handler sees a Call:
// its arguments, a transaction whose locks are already held, and a reply. It
// signals nobody, since all that follows from a write follows from its changes.
package command

import (
	"slices"
	"strings"

	"gridis/store"
	"gridis/tenant"
)

// Family is a group of commands, as in COMMAND DOCS.
type Family struct {
	Name     string // Redis's name for the group, where it has one
	Category string // the commands' ACL categories, if any, with spaces between
	Module   Module // that has the commands in Redis, if any
	Commands []Spec
}

// Spec declares a command. Everything else that is known about it derives from this.
type Spec struct {
	// Name is in capitals. A subcommand has two words, as in "CLIENT LIST".
	Name string
	// Syntax is what follows the name, and gives the arity. Words in capitals
	// are literal, [ ] is optional, ( | ) groups and chooses, and ... repeats:
	//
	//	key [NX|XX] [EX seconds] (field value)...
	Syntax   string
	Summary  string
	Flags    Flags
	Keys     []Keys
	Channels Channels
	Scope    Scope
	Merge    Merge
	// Event labels the command's changes. The default is its name in lower case.
	Event string
	// Category replaces the family's ACL category.
	Category string
	// Public, in a Secret command, picks the arguments that may be shown after all.
	Public func(args [][]byte, i int) bool
	// OnlyReads, in a MayReplicate command, picks the requests that CLIENT PAUSE WRITE lets through. It runs with every shard locked.
	OnlyReads func(t *tenant.Tenant, args [][]byte) bool
	// Check finds the faults in a request that no data could put right, for one that is stored to be run later. It runs nothing.
	Check func(*Call) error
	// Precheck asks other members whether the command may run. It is for a Call that Coordinates, and holds no lock.
	Precheck func(*Call) error
	// Clears, in a flush, reports whether a request from a database is valid, and empties database 0.
	Clears func(args [][]byte, db int) bool
	// Run is the handler. If it returns an error, that replaces whatever it
	// replied. Its changes stay, so it checks everything before it writes.
	Run func(*Call) error

	family      *Family
	id          string
	arguments   []Argument
	arity       int
	nameWords   int
	soleKey     int
	access      store.Access
	subcommands map[string]*Spec
}

// Scope says what a command locks.
type Scope uint8

// The scopes.
const (
	ScopeKeys     Scope = iota // the shards of its Keys, and so nothing if it has none
	ScopeWidening              // those, and any more that the commands that it runs turn out to need
	ScopeTenant                // every shard
	ScopeComputed              // what it passes to Call.Locked, once
	ScopeShards                // one shard after another, through Call.Locked
)

// Merge says how the replies of a spread tenant's members make one. A command that has keys gives each member its own keys,
// or with no Merge runs on one of them, with copies of the others' keys. One that has neither reaches its data through Parts.
type Merge uint8

// The ways.
const (
	NoMerge     Merge = iota
	Sum               // of integers
	Concatenate       // arrays
	ByKey             // arrays with an item for each key
	ByStream          // maps or arrays of pairs, with an item for some keys. The keys are followed by an argument for each
	Agree             // all are the same
	AnyOne            // of those that found something
)

// Flags are a command's properties.
type Flags uint64

// The flags. Those before Operator have Redis's meanings, and show in COMMAND.
const (
	Write            Flags = 1 << iota // may change data
	ReadOnly                           // reads data and changes none; its lookups count as hits and misses
	DenyOOM                            // may use more memory
	Admin                              // administers the tenant or the server
	PubSub                             // belongs to pub/sub
	NoScript                           // refused in scripts
	Blocking                           // may wait
	Loading                            // works while data is loading
	SkipMonitor                        // not shown by MONITOR
	SkipSlowlog                        // not kept by SLOWLOG
	Fast                               // takes constant or logarithmic time for each element that it names
	NoAuth                             // works before logging in
	NoMulti                            // refused in MULTI
	AllowBusy                          // works while a script holds up the tenant
	Operator                           // only for the default tenant
	Dangerous                          // in the ACL category of that name, as all Admin commands are
	NoTouch                            // its lookups do not count as use of a key
	Immediate                          // runs at once in MULTI, instead of being queued
	Subscribed                         // works on a RESP2 connection that is subscribed
	MayReplicate                       // is not a Write, yet has effects that CLIENT PAUSE WRITE holds back
	Secret                             // its arguments are never logged or shown
	Random                             // its reply depends on chance or on the clock
	Defines                            // may change a shared definition: a tenant, user, keyset or code
	Tunes                              // changes settings, which in a cluster are definitions
	PerNode                            // on the port for cluster clients, it covers only the shards that this member leads
	Unordered                          // the order of its reply's items is unspecified
	RunsQueue                          // runs the commands that MULTI has queued
	Watches                            // begins a WATCH
	Selects                            // changes the caller's database
	Invokes                            // its first argument names a processor, which it runs
	Amplifies                          // may add far more data than its arguments hold, in several steps; derived for a script, and for a command that overwrites a key from others
	Grid                               // works on keysets, timers or events, so a processor may run it on any keys; derived from its family
	TakesFirst                         // uses only the first of its keys that exists
	Connection                         // reads or changes the state of its connection, and so runs only where that is
	Internal                           // is a step of replication, which only the server itself may send, and no listing has
	ChangesLibraries                   // Defines the libraries of functions

	// The table derives the rest.

	RunsScript   // runs Lua, on keys that it declares
	Widens       // is of ScopeWidening
	Irreversible // may have effects that a rollback does not undo
)

func (s *Spec) derivedFlags() (flags Flags) {
	if s.Category == "scripting" && len(s.Keys) > 0 {
		flags |= RunsScript
	}
	overwrites := slices.ContainsFunc(s.Keys, func(k Keys) bool { return k.Access == Overwrites })
	if flags != 0 || s.Is(DenyOOM) && len(s.Keys) > 1 && overwrites {
		flags |= Amplifies
	}
	if slices.Contains([]string{"keyset", "search", "timer", "event"}, s.family.Name) {
		flags |= Grid
	}
	if s.Scope == ScopeWidening {
		return flags | Widens
	}
	// A rollback undoes all that a data command or a Fast one does, provided that scripts may call it and it changes no definition.
	if !s.Is(Write|ReadOnly|MayReplicate|Fast) || s.Is(NoScript|Defines) {
		flags |= Irreversible
	}
	return flags
}

// Access is what the command's lookups and changes mean to the store.
func (s *Spec) Access() store.Access { return s.access }

func (s *Spec) derivedAccess() (access store.Access) {
	if s.Is(ReadOnly) {
		access |= store.Counted
	}
	if !s.Is(NoTouch) {
		access |= store.Touches
	}
	if s.Is(Write | Defines) {
		access |= store.Writes
	}
	return access
}

// TouchesData reports whether the command needs its tenant's keys, or what lives with them.
func (s *Spec) TouchesData() bool {
	return len(s.Keys) > 0 || s.Scope != ScopeKeys && !s.Is(Loading|Defines)
}

// NamesItsKeys reports whether the command uses no key but those among its arguments.
func (s *Spec) NamesItsKeys() bool { return s.Scope == ScopeKeys && !s.Is(RunsScript) }

// SpansSlots reports whether the command concerns slots that it does not name.
func (s *Spec) SpansSlots() bool {
	return len(s.Keys) == 0 && s.TouchesData() && (s.Merge != NoMerge || s.Scope != ScopeTenant)
}

var flagNames = []string{
	"write", "readonly", "denyoom", "admin", "pubsub", "noscript", "blocking", "loading",
	"skip_monitor", "skip_slowlog", "fast", "no_auth", "no_multi", "allow_busy",
}

// Is reports whether the command has any of flags.
func (s *Spec) Is(flags Flags) bool { return s.Flags&flags != 0 }

// ID is the name as Redis spells it in replies: "get", "client|list".
func (s *Spec) ID() string { return s.id }

// Family is the group that declared the command.
func (s *Spec) Family() *Family { return s.family }

// Arguments is Syntax, parsed.
func (s *Spec) Arguments() []Argument { return s.arguments }

// Arity is the number of words in a request, name included. If negative, it is the least number.
func (s *Spec) Arity() int { return s.arity }

// NameWords is 2 for a subcommand, and otherwise 1.
func (s *Spec) NameWords() int { return s.nameWords }

// Usage is the name with its syntax.
func (s *Spec) Usage() string { return strings.TrimSpace(s.Name + " " + s.Syntax) }

// FlagNames lists the flags as COMMAND does.
func (s *Spec) FlagNames() (names []string) {
	for bit, name := range flagNames {
		if s.Is(1 << bit) {
			names = append(names, name)
		}
	}
	if s.HasMovableKeys() {
		names = append(names, "movablekeys")
	}
	return names
}

// Categories lists the command's ACL categories, without the @.
func (s *Spec) Categories() (categories []string) {
	add := func(applies bool, category string) {
		if applies {
			categories = append(categories, category)
		}
	}
	add(s.Is(ReadOnly) && s.Category != "scripting", "read")
	add(s.Is(Write), "write")
	categories = append(categories, strings.Fields(s.Category)...)
	add(s.Is(Admin), "admin")
	add(s.Is(Fast), "fast")
	add(!s.Is(Fast), "slow")
	add(s.Is(Blocking), "blocking")
	add(s.Is(Admin|Dangerous), "dangerous")
	return categories
}
