// Package stream is the commands on streams.
package stream

import (
	"gridis/command"
	"gridis/store/stream"
)

const (
	read  = command.ReadOnly
	write = command.Write
	grow  = command.Write | command.DenyOOM
	fast  = command.Fast

	referencesSyntax = " [KEEPREF|DELREF|ACKED]"
	trimSyntax       = "(MAXLEN|MINID) [=|~] threshold [LIMIT count]"
	idsSyntax        = referencesSyntax + " IDS numids id..."
	readSyntax       = "[COUNT count] [BLOCK milliseconds]"
	positionSyntax   = "key group (id|$)"
)

// Family declares the commands.
var Family = command.Family{Name: "stream", Category: "stream", Commands: []command.Spec{
	{Name: "XADD", Syntax: "key [NOMKSTREAM]" + referencesSyntax + " [IDMP producer token|IDMPAUTO producer] [" + trimSyntax + "] (*|id) (field value)...", Run: add,
		Flags: grow | fast, Keys: command.Key(command.Changes),
		Summary: "Appends an entry and gives its ID. It can trim the stream too. If the producer has lately sent that token, or with IDMPAUTO that entry, it only gives the earlier ID."},
	{Name: "XTRIM", Syntax: "key " + trimSyntax + referencesSyntax, Run: trim,
		Flags: write, Keys: command.Key(command.Removes),
		Summary: "Removes the oldest entries, by length or by ID. With ~, only whole chunks go."},
	{Name: "XDEL", Syntax: "key id...", Run: remove,
		Flags: write | fast, Keys: command.Key(command.Removes),
		Summary: "Removes entries, which stay pending wherever they are."},
	{Name: "XDELEX", Syntax: "key" + idsSyntax, Run: removeEach,
		Flags: write | fast, Keys: command.Key(command.Removes),
		Summary: "Removes entries, with a choice of what that means for groups."},
	{Name: "XSETID", Syntax: "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]", Run: setState,
		Flags: grow | fast, Keys: command.Key(command.Changes),
		Summary: "Sets what a stream remembers of its past."},
	{Name: "XCFGSET", Syntax: "key [IDMP-DURATION duration] [IDMP-MAXSIZE maxsize]", Run: configure,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Sets for how many seconds, and how many of each producer's, tokens are remembered. A change forgets them all."},
	{Name: "XIDMPRECORD", Syntax: "key producer token id", Run: recordToken,
		Flags: grow | fast, Keys: command.Key(command.Changes),
		Summary: "Remembers a token for an entry that exists, as XADD IDMP would have."},

	{Name: "XLEN", Syntax: "key", Run: length,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the entries of a stream."},
	{Name: "XRANGE", Syntax: "key start end [COUNT count]", Run: rangeForward,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads the entries between two IDs, oldest first."},
	{Name: "XREVRANGE", Syntax: "key end start [COUNT count]", Run: rangeBackward,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Reads the entries between two IDs, newest first."},
	{Name: "XREAD", Syntax: readSyntax + " STREAMS key... id...", Run: readStreams, Merge: command.ByStream,
		Flags: read | command.Blocking, Keys: keysAfterStreams,
		Summary: "Reads what comes after an ID in each of some streams, and can wait for it."},

	{Name: "XGROUP CREATE", Syntax: positionSyntax + " [MKSTREAM] [ENTRIESREAD entries-read]", Run: createGroup, Event: "xgroup-create",
		Flags: grow, Keys: command.Key(command.Inserts),
		Summary: "Starts a consumer group after an ID, or at the end."},
	{Name: "XGROUP SETID", Syntax: positionSyntax + " [ENTRIESREAD entries-read]", Run: moveGroup, Event: "xgroup-setid",
		Flags: write, Keys: command.Key(command.Changes),
		Summary: "Chooses where a group goes on from."},
	{Name: "XGROUP DESTROY", Syntax: "key group", Run: removeGroup, Event: "xgroup-destroy",
		Flags: write, Keys: command.Key(command.Removes),
		Summary: "Removes a group, with its consumers and what is pending for them."},
	{Name: "XGROUP CREATECONSUMER", Syntax: "key group consumer", Run: createConsumer, Event: eventNewConsumer,
		Flags: grow, Keys: command.Key(command.Inserts),
		Summary: "Adds a consumer to a group, as its first read would."},
	{Name: "XGROUP DELCONSUMER", Syntax: "key group consumer", Run: removeConsumer, Event: "xgroup-delconsumer",
		Flags: write, Keys: command.Key(command.Removes),
		Summary: "Removes a consumer, and counts the entries that were pending for it."},

	{Name: "XREADGROUP", Syntax: "GROUP group consumer " + readSyntax + " [CLAIM min-idle-time] [NOACK] STREAMS key... id...", Run: readAsGroup, Merge: command.ByStream,
		Flags: write | command.Blocking, Keys: keysAfterStreams,
		Summary: "Gives a consumer entries that are new to its group, or with an ID those pending for it. With CLAIM, those that have waited long enough come first."},
	{Name: "XACK", Syntax: "key group id...", Run: acknowledge,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Tells a group that entries are done with."},
	{Name: "XNACK", Syntax: "key group (SILENT|FAIL|FATAL) IDS numids id... [RETRYCOUNT count] [FORCE]", Run: release,
		Flags: write | fast, Keys: command.Key(command.Changes),
		Summary: "Gives pending entries back, to be claimed at once. Their count of deliveries goes down by one, stays, or becomes the highest."},
	{Name: "XACKDEL", Syntax: "key group" + idsSyntax, Run: acknowledgeAndRemove,
		Flags: write | fast, Keys: command.Key(command.Changes + " delete"),
		Summary: "Acknowledges entries and removes them."},
	{Name: "XPENDING", Syntax: "key group [[IDLE min-idle-time] start end count [consumer]]", Run: pending,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Sums up or lists the entries that a group has delivered and that await acknowledgement."},
	{Name: "XCLAIM", Run: claim,
		Syntax: "key group consumer min-idle-time id... [IDLE ms] [TIME unix-time-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID last-id]",
		Flags:  write | fast, Keys: command.Key(command.Changes),
		Summary: "Hands the named pending entries to a consumer, if they have waited long enough."},
	{Name: "XAUTOCLAIM", Syntax: "key group consumer min-idle-time start [COUNT count] [JUSTID]", Run: claimIdle,
		Flags: write | fast, Keys: command.Key(command.Removes),
		Summary: "Looks for pending entries that have waited long enough, and hands them to a consumer."},

	{Name: "XINFO STREAM", Syntax: "key [FULL [COUNT count]]", Run: describeStream,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Describes a stream, and with FULL all that it holds."},
	{Name: "XINFO GROUPS", Syntax: "key", Run: describeGroups,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Describes each group of a stream, with how far behind it is."},
	{Name: "XINFO CONSUMERS", Syntax: "key group", Run: describeConsumers,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Describes each consumer of a group, with how long it has been away."},
}}

const (
	eventTrim        = "xtrim"
	eventRemove      = "xdel"
	eventNewConsumer = "xgroup-createconsumer"
	noEvent          = "" // deliveries and acknowledgements have none
)

// open looks up the first argument.
func open(c *command.Call) (stream.Stream, error) { return stream.Open(c.Tx, c.Args[0]) }

// openExisting is open for a stream that must be there.
func openExisting(c *command.Call, missing error) (stream.Stream, error) {
	s, err := open(c)
	if !s.Exists() {
		err = missing
	}
	return s, err
}
