// Package replication is the commands that follow a Redis, feed one, and take and restore backups.
package replication

import (
	"slices"

	"gridis/command"
	"gridis/replication/agent"
	"gridis/replication/backup"
	"gridis/replication/replica"
	"gridis/replication/stage"
)

const (
	onConnection = command.Connection | command.Admin | command.NoScript
	transfers    = onConnection | command.NoMulti | command.SkipSlowlog
	follows      = command.Admin | command.NoScript | command.Defines
)

// Family declares the commands.
var Family = command.Family{Name: "replication", Commands: []command.Spec{
	{Name: "REPLICAOF", Syntax: "host port", Run: follow, Flags: follows, Scope: command.ScopeTenant,
		Summary: "Makes the default tenant a read-only copy of a Redis or a Redis Cluster. NO ONE lets a tenant take writes again."},
	{Name: "SLAVEOF", Syntax: "host port", Run: follow, Flags: follows, Scope: command.ScopeTenant,
		Summary: "The older name of REPLICAOF."},
	{Name: "ROLE", Run: role, Flags: command.NoScript | command.Loading | command.Fast | command.Dangerous, Category: "admin",
		Summary: "Says whether the tenant follows a server, and how far it or its replicas have come."},
	{Name: "PSYNC", Syntax: "replication-id offset [arg...]", Run: partialSync, Flags: transfers,
		Summary: "Makes the connection a replica of the tenant, which must be in one partition."},
	{Name: "SYNC", Run: sendFile, Flags: transfers,
		Summary: "Sends the tenant's keys and functions as an RDB file, for redis-cli --rdb, and closes the connection."},
	{Name: "REPLCONF", Syntax: "[option value]...", Run: configure, Flags: onConnection | command.Loading | command.AllowBusy,
		Summary: "Takes what a replica or redis-cli says of itself, and a replica's acknowledgements."},
	{Name: "GRID.BACKUP", Syntax: "[TENANT name]", Run: takeBackup, Flags: transfers,
		Summary: "For gridis backup: sends a backup as a series of replies, and closes the connection."},
	{Name: "GRID.RESTORE BEGIN", Syntax: "[TENANT name] [REPLACE]", Run: beginRestore, Flags: transfers,
		Summary: "For gridis restore: starts to take a backup or an RDB file."},
	{Name: "GRID.RESTORE DATA", Syntax: "piece", Run: continueRestore, Flags: transfers | command.Secret,
		Summary: "Takes the next piece of that file."},
	{Name: "GRID.RESTORE COMMIT", Run: commitRestore, Flags: transfers,
		Summary: "Ends the file, and if it is whole puts its data in place."},
}}

// Internal declares the commands that only the server itself sends.
var Internal = command.Family{Name: command.InternalFamily, Commands: slices.Concat([]command.Spec{agent.Step, backup.Define}, stage.Commands, replica.Commands)}
