// Package search is Redis's FT commands. A search index is a keyset that has a schema, and a query becomes an example.
package search

import (
	"fmt"
	"strings"

	"gridis/command"
	"gridis/query"
	"gridis/query/schema"
	"gridis/resp"
)

const (
	define = command.Write | command.Defines | command.NoScript
	read   = command.ReadOnly

	querySyntax = " [VERBATIM] [LANGUAGE language] [SCORER scorer] [TIMEOUT milliseconds] [PARAMS nargs (name value)...] [DIALECT dialect]"
)

// Family declares the commands.
var Family = command.Family{Name: "search", Category: "search", Module: command.Module{Name: "search", Version: 80800}, Commands: []command.Spec{
	{Name: "FT.CREATE", Run: create,
		Syntax: "index [ON (HASH|JSON)] [PREFIX count prefix...] [FILTER expression] [LANGUAGE language] [LANGUAGE_FIELD field] [SCORE score]" +
			" [SCORE_FIELD field] [PAYLOAD_FIELD field] [STOPWORDS count [word...]] SCHEMA field...",
		Flags: define | command.DenyOOM, Scope: command.ScopeTenant,
		Summary: "Makes a search index of the hashes or documents whose keys have some prefixes."},
	{Name: "FT.ALTER", Syntax: "index SCHEMA ADD field...", Run: alter,
		Flags: define | command.DenyOOM, Scope: command.ScopeTenant,
		Summary: "Adds fields to a search index."},
	{Name: "FT.DROPINDEX", Syntax: "index [DD]", Run: drop,
		Flags: define, Scope: command.ScopeComputed,
		Summary: "Forgets a search index, and with DD deletes its documents."},
	{Name: "FT.ALIASADD", Syntax: "alias index", Run: addAlias,
		Flags: define | command.DenyOOM, Scope: command.ScopeTenant,
		Summary: "Gives a search index another name."},
	{Name: "FT.ALIASUPDATE", Syntax: "alias index", Run: updateAlias,
		Flags: define | command.DenyOOM, Scope: command.ScopeTenant,
		Summary: "Gives a search index another name, which any other index loses."},
	{Name: "FT.ALIASDEL", Syntax: "alias", Run: deleteAlias,
		Flags: define, Scope: command.ScopeTenant,
		Summary: "Forgets an alias."},
	{Name: "FT._LIST", Run: list,
		Flags: read, Scope: command.ScopeShards,
		Summary: "Lists the names of the search indexes."},
	{Name: "FT.INFO", Syntax: "index", Run: info,
		Flags: read, Scope: command.ScopeShards,
		Summary: "Describes a search index, with its size and the progress of its build."},
	{Name: "FT.TAGVALS", Syntax: "index field", Run: listTags,
		Flags: read, Scope: command.ScopeShards,
		Summary: "Lists the distinct values of a tag field."},
	{Name: "FT.SEARCH", Run: find,
		Syntax: "index query [NOCONTENT] [WITHSCORES] [WITHPAYLOADS] [WITHSORTKEYS] [RETURN count [field...]] [SORTBY field [ASC|DESC]] [LIMIT offset count]" +
			" [FILTER field min max]... [GEOFILTER field longitude latitude radius unit]... [INKEYS count key...] [INFIELDS count field...]" +
			" [SLOP slop] [INORDER] [NOSTOPWORDS]" + querySyntax,
		Flags: read, Scope: command.ScopeShards,
		Summary: "Counts the documents that match a query, and gives a page of them."},
	{Name: "FT.AGGREGATE", Run: aggregate,
		Syntax: "index query [ADDSCORES]" + stepsSyntax + " [WITHCURSOR [COUNT count] [MAXIDLE milliseconds]]" + querySyntax,
		Flags:  read, Scope: command.ScopeShards,
		Summary: "Makes a row of each document that matches a query, and computes, filters, groups and sorts the rows."},
	{Name: "FT.CURSOR READ", Syntax: "index cursor [COUNT count]", Run: readCursor,
		Flags: movesCursor, Scope: command.ScopeShards, OnlyReads: changesNoData,
		Summary: "Gives the next rows of an aggregation."},
	{Name: "FT.CURSOR DEL", Syntax: "index cursor", Run: deleteCursor,
		Flags: movesCursor, Scope: command.ScopeShards, OnlyReads: changesNoData,
		Summary: "Forgets the rest of an aggregation."},
	{Name: "FT.HYBRID", Run: searchHybrid,
		Syntax: "index SEARCH query [YIELD_SCORE_AS name] VSIM field vector [(KNN|RANGE) count option...] [FILTER filter] [YIELD_SCORE_AS name]" +
			" [COMBINE (RRF|LINEAR) count [option...]]" + stepsSyntax + " [TIMEOUT milliseconds] [PARAMS nargs (name value)...]",
		Flags: read | command.Random, Scope: command.ScopeShards,
		Summary: "Ranks documents by both a query and their distance from a vector."},
	{Name: "FT.EXPLAIN", Syntax: "index query [option...]", Run: explain,
		Flags: read, Scope: command.ScopeShards,
		Summary: "Tells how a search would run."},
}}

// Libraries know a missing index by the text of the error, and expect a different one from each command.
const (
	errInfoOfNothing resp.Error = "Unknown index name"
	errDropOfNothing resp.Error = "Unknown Index name"
	noSuchIndex                 = ": no such index" // after its name
)

const (
	errAliasExists resp.Error = "Alias already exists"
	errNoAlias     resp.Error = "Alias does not exist"
)

// IsNoOp reports whether an error reply says that a change has been made already, or that its index is not there.
func IsNoOp(reply resp.Error) bool {
	return reply == errDropOfNothing || reply == errAliasExists || reply == errNoAlias || strings.HasSuffix(string(reply), noSuchIndex) && reply.Code() != "ERR" ||
		strings.HasPrefix(string(reply), string(command.ReplyFor(schema.ErrDuplicateField)))
}

// findIndex takes a name or an alias.
func findIndex(c *command.Call, name []byte) (*query.Keyset, error) {
	if k := c.Tenant.Keysets.SearchIndex(string(name)); k != nil {
		return k, nil
	}
	return nil, resp.Error(fmt.Sprintf("%.256s%s", name, noSuchIndex))
}

// mayAccessAll reports whether the user has some access to any key that could be one of an index's documents.
func mayAccessAll(c *command.Call, k *query.Keyset, access command.Access) bool {
	for _, prefix := range k.Schema.Rule.Prefixes {
		if !c.MayAccessKeysUnder(string(prefix), access) {
			return false
		}
	}
	return len(k.Schema.Rule.Prefixes) > 0 || c.MayAccessEveryKey(access)
}
