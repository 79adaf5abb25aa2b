// Package script is the commands that run scripts and functions.
package script

import "gridis/command"

const (
	runs    = command.NoScript | command.MayReplicate
	reads   = command.NoScript | command.ReadOnly
	defines = command.NoScript | command.Defines | command.Write | command.ChangesLibraries
	urgent  = command.NoScript | command.AllowBusy

	keysAndArgs = " numkeys [key...] [arg...]"
)

var (
	updatedKeys = []command.Keys{command.CountedKeys(1, command.Updates)}
	readKeys    = []command.Keys{command.CountedKeys(1, command.Reads)}
)

// Family declares the commands. A tenant's functions share one Lua machine, so each locks the whole tenant.
var Family = command.Family{Name: "scripting", Category: "scripting", Commands: []command.Spec{
	{Name: "EVAL", Syntax: "script" + keysAndArgs, Run: eval, OnlyReads: sourceOnlyReads,
		Flags: runs, Keys: updatedKeys, Scope: command.ScopeWidening,
		Summary: "Runs Lua source, as one transaction."},
	{Name: "EVALSHA", Syntax: "sha1" + keysAndArgs, Run: evalDigest, OnlyReads: digestOnlyReads,
		Flags: runs, Keys: updatedKeys, Scope: command.ScopeWidening,
		Summary: "Runs a script that the server has, by the SHA-1 of its source."},
	{Name: "EVAL_RO", Syntax: "script" + keysAndArgs, Run: eval,
		Flags: reads, Keys: readKeys, Scope: command.ScopeWidening,
		Summary: "EVAL for a script that may not write."},
	{Name: "EVALSHA_RO", Syntax: "sha1" + keysAndArgs, Run: evalDigest,
		Flags: reads, Keys: readKeys, Scope: command.ScopeWidening,
		Summary: "EVALSHA for a script that may not write."},

	{Name: "SCRIPT LOAD", Syntax: "script", Run: loadScript,
		Flags: command.NoScript | command.Defines, Scope: command.ScopeTenant,
		Summary: "Keeps a script until SCRIPT FLUSH, and gives its SHA-1."},
	{Name: "SCRIPT EXISTS", Syntax: "sha1...", Run: scriptsExist,
		Flags: command.NoScript, Scope: command.ScopeTenant,
		Summary: "Tells which of these scripts the server has."},
	{Name: "SCRIPT FLUSH", Syntax: "[ASYNC|SYNC]", Run: flushScripts,
		Flags: command.NoScript | command.Defines, Scope: command.ScopeTenant,
		Summary: "Forgets every script."},
	{Name: "SCRIPT KILL", Run: kill(false), Merge: command.AnyOne,
		Flags: urgent, Scope: command.ScopeComputed,
		Summary: "Stops the scripts that are holding up the tenant, unless they have written."},
	{Name: "SCRIPT DEBUG", Syntax: "(YES|SYNC|NO)", Run: debug,
		Flags:   command.NoScript,
		Summary: "Accepts only NO: there is no debugger."},

	{Name: "FCALL", Syntax: "function" + keysAndArgs, Run: callFunction, OnlyReads: functionOnlyReads,
		Flags: runs, Keys: updatedKeys, Scope: command.ScopeTenant,
		Summary: "Runs a function, with nothing else running in the tenant."},
	{Name: "FCALL_RO", Syntax: "function" + keysAndArgs, Run: callFunction,
		Flags: reads, Keys: readKeys, Scope: command.ScopeTenant,
		Summary: "FCALL for a function that has the no-writes flag."},

	{Name: "FUNCTION LOAD", Syntax: "[REPLACE] function-code", Run: loadLibrary,
		Flags: defines | command.DenyOOM, Scope: command.ScopeTenant,
		Summary: "Adds a library of functions, and gives its name."},
	{Name: "FUNCTION DELETE", Syntax: "library-name", Run: deleteLibrary,
		Flags: defines, Scope: command.ScopeTenant,
		Summary: "Removes a library with its functions."},
	{Name: "FUNCTION FLUSH", Syntax: "[ASYNC|SYNC]", Run: flushLibraries,
		Flags: defines, Scope: command.ScopeTenant,
		Summary: "Removes every library."},
	{Name: "FUNCTION LIST", Syntax: "[LIBRARYNAME pattern] [WITHCODE]", Run: listLibraries,
		Flags: command.NoScript | command.Unordered, Scope: command.ScopeTenant,
		Summary: "Describes the libraries and their functions."},
	{Name: "FUNCTION STATS", Run: functionStats,
		Flags: urgent | command.Random, Scope: command.ScopeComputed,
		Summary: "Counts the functions, and shows the one that is holding up the tenant."},
	{Name: "FUNCTION KILL", Run: kill(true), Merge: command.AnyOne,
		Flags: urgent, Scope: command.ScopeComputed,
		Summary: "Stops the function that is holding up the tenant, unless it has written."},
}}
