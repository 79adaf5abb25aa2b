// Package dump is the commands that move data to and from Redis, in its formats.
package dump

import "gridis/command"

const moves = command.Write | command.Dangerous

// Family declares the commands.
var Family = command.Family{Name: "migration", Commands: []command.Spec{
	{Name: "DUMP", Syntax: "key", Run: dump, Category: "keyspace",
		Flags: command.ReadOnly | command.Random, Keys: command.Key(command.Reads),
		Summary: "Gives a key's value in the form that RESTORE takes, here or in Redis."},
	{Name: "RESTORE", Syntax: "key ttl payload [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]", Run: restore, Category: "keyspace",
		Flags: moves | command.DenyOOM, Keys: command.Key(command.Overwrites),
		Summary: "Makes a key from what DUMP gave, here or in Redis or Valkey."},
	{Name: "MIGRATE", Syntax: "host port key db timeout [COPY] [REPLACE] [AUTH password|AUTH2 username password] [KEYS key...]",
		Run: migrate, Category: "keyspace", Event: "del",
		Flags: moves | command.Operator | command.NoScript | command.Secret | command.Random, Public: precedesLogin,
		Keys:    []command.Keys{{Access: command.Takes, First: 2, Last: 2, Find: migratedKeys}},
		Summary: "Moves or copies keys to another server."},

	{Name: "FUNCTION DUMP", Run: dumpLibraries, Category: "scripting",
		Flags: command.NoScript, Scope: command.ScopeTenant,
		Summary: "Gives every library in the form that FUNCTION RESTORE takes."},
	{Name: "FUNCTION RESTORE", Syntax: "payload [FLUSH|APPEND|REPLACE]", Run: restoreLibraries, Category: "scripting",
		Flags: command.NoScript | command.Defines | command.ChangesLibraries | command.Write | command.DenyOOM, Scope: command.ScopeTenant,
		Summary: "Adds the libraries that FUNCTION DUMP gave: all of them, or none."},
}}
