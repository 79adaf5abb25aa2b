package dump

import (
	"strings"

	"gridis/command"
	"gridis/persist/rdb"
	"gridis/resp"
)

const errPolicy resp.Error = "ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE."

func librarySources(c *command.Call) (sources []string) {
	for _, library := range c.Tenant.Lua.Libraries.All() {
		c.Tx.Borrow(len(library.Source))
		sources = append(sources, library.Source)
	}
	return sources
}

func dumpLibraries(c *command.Call) error {
	c.Reply.Bulk(rdb.DumpLibraries(librarySources(c)))
	return nil
}

func restoreLibraries(c *command.Call) error {
	if len(c.Args) > 2 {
		return c.ErrSubcommandSyntax()
	}
	o := command.ReadOptions(c.Args[1:])
	flush, replace := o.Accept("FLUSH"), o.Accept("REPLACE")
	o.Accept("APPEND") // the default
	if o.More() {
		return errPolicy
	}
	sources, err := rdb.Libraries(c.Args[0], c.Tx.Borrow)
	if err != nil {
		return badPayload(err)
	}
	libraries, call := &c.Tenant.Lua.Libraries, c.Script(nil, nil)
	return c.Tx.Try(func() error {
		if flush {
			libraries.Flush(c.Tx)
		}
		for _, source := range sources {
			if _, err := libraries.Load(&call, source, replace); err != nil {
				return unquoted(err)
			}
		}
		c.Reply.OK()
		return nil
	})
}

// unquoted takes the quotes out of the error for a library that exists: Redis has them in FUNCTION LOAD, but not in RESTORE.
func unquoted(err error) error {
	if text := err.Error(); strings.HasPrefix(text, "ERR Library '") {
		return resp.Error(strings.ReplaceAll(text, "'", ""))
	}
	return err
}
