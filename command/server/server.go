// Package server is the commands about the server as a tenant sees it.
package server

import "gridis/command"

const (
	admin   = command.Admin | command.NoScript | command.Loading
	rewrite = command.Write | command.Dangerous
)

// Family declares the commands.
var Family = command.Family{Name: "server", Commands: []command.Spec{
	{Name: "DBSIZE", Run: databaseSize, Category: "keyspace",
		Flags: command.ReadOnly | command.Fast, Scope: command.ScopeTenant,
		Summary: "Counts the keys of the selected database."},
	{Name: "FLUSHDB", Syntax: "[ASYNC|SYNC]", Run: flushDatabase, Category: "keyspace",
		Flags: rewrite, Scope: command.ScopeTenant,
		Summary: "Deletes every key of the selected database."},
	{Name: "FLUSHALL", Syntax: "[ASYNC|SYNC]", Run: flushAll, Category: "keyspace",
		Flags: rewrite, Scope: command.ScopeTenant,
		Summary: "Deletes every key of the tenant. Keysets, processors and timers stay."},
	{Name: "SWAPDB", Syntax: "db db", Run: swapDatabases, Category: "keyspace",
		Flags: rewrite | command.Fast, Scope: command.ScopeTenant,
		Summary: "Exchanges the contents of two databases."},

	{Name: "CONFIG GET", Syntax: "pattern...", Run: getSettings, Flags: admin,
		Summary: "Reads the settings whose names match."},
	{Name: "CONFIG SET", Syntax: "(name value)...", Run: setSettings, Flags: admin | command.Secret,
		Summary: "Changes settings: all of them, or none."},
	{Name: "CONFIG RESETSTAT", Run: resetStats, Flags: admin, Scope: command.ScopeTenant,
		Summary: "Zeroes the totals in INFO."},
}}
