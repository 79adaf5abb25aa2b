// Package processor is the commands that deploy and invoke entry processors.
package processor

import "gridis/command"

const (
	defines = command.NoScript | command.Defines | command.Write
	invokes = command.Invokes | command.Write | command.DenyOOM
)

var countedKeys = []command.Keys{command.CountedKeys(1, command.Updates)}

// Family declares the commands. A processor is given as name, or as name@version.
var Family = command.Family{Name: "processor", Category: "scripting", Commands: []command.Spec{
	{Name: "PROCESSOR.DEPLOY", Syntax: "name source [STAGE]", Run: deploy,
		Flags: defines | command.DenyOOM, Scope: command.ScopeComputed,
		Summary: "Stores a version of a processor, makes it current unless staged or superseded, and gives its number."},
	{Name: "PROCESSOR.USE", Syntax: "name version", Run: use,
		Flags: defines, Scope: command.ScopeTenant,
		Summary: "Makes a version current."},
	{Name: "PROCESSOR.GET", Syntax: "name [version]", Run: get,
		Flags: command.NoScript, Scope: command.ScopeTenant,
		Summary: "Describes a processor, with the source of one version."},
	{Name: "PROCESSOR.LIST", Run: list,
		Flags: command.NoScript, Scope: command.ScopeTenant,
		Summary: "Lists the processors and their versions."},
	{Name: "PROCESSOR.DELETE", Syntax: "name [version]", Run: remove, Precheck: checkTimersEverywhere,
		Flags: defines, Scope: command.ScopeComputed,
		Summary: "Removes a processor, or one version that is not current."},

	{Name: "INVOKE", Syntax: "processor key [arg...]", Run: invoke,
		Flags: invokes, Keys: []command.Keys{command.KeyAt(1, command.Updates)}, Scope: command.ScopeWidening,
		Summary: "Runs a processor on an entry. A failure undoes all that it did."},
	{Name: "INVOKE.ATOMIC", Syntax: "processor numkeys key... [arg...]", Run: invokeAtomic, Check: checkKeyCount,
		Flags: invokes, Keys: countedKeys, Scope: command.ScopeWidening,
		Summary: "Runs a processor on several entries as one. A failure undoes them all."},
	{Name: "INVOKE.TX", Syntax: "processor numkeys [key...] [arg...]", Run: invokeOnce, Check: checkDeclaredKeys,
		Flags: invokes, Keys: countedKeys, Scope: command.ScopeWidening,
		Summary: "Runs a processor once, as a transaction on any keys. A failure undoes all that it did."},
	{Name: "INVOKE.KEYS", Syntax: "processor numkeys key... [arg...]", Run: invokeKeys, Check: checkKeyCount,
		Flags: invokes, Keys: countedKeys, Scope: command.ScopeShards,
		Summary: "Runs a processor on each of several entries, and goes on after a failure."},
	{Name: "INVOKE.ALL", Syntax: "processor keyset example [arg...]", Run: invokeAll, Check: checkQuery,
		Flags: invokes, Scope: command.ScopeShards,
		Summary: "Runs a processor on each entry that matches an example, and goes on after a failure."},
}}
