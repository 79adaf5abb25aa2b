package script

import (
	"slices"
	"strings"

	"gridis/command"
	"gridis/internal/glob"
	"gridis/resp"
	"gridis/scripting"
)

const engine = "LUA"

func callFunction(c *command.Call) error {
	f, err := c.Tenant.Lua.Libraries.Find(c.Args[0])
	if err != nil {
		return err
	}
	call, err := scriptCall(c)
	if err == command.ErrNotInteger {
		return resp.Error("ERR Bad number of keys provided")
	} else if err != nil {
		return err
	}
	return c.Tenant.Lua.Libraries.Run(&call, f)
}

func loadLibrary(c *command.Call) error {
	options, source := c.Args[:len(c.Args)-1], c.Args[len(c.Args)-1]
	for _, option := range options {
		if !command.Is(option, "REPLACE") {
			return resp.Error("ERR Unknown option given: " + string(option))
		}
	}
	call := c.Script(nil, nil)
	library, err := c.Tenant.Lua.Libraries.Load(&call, source, len(options) > 0)
	if err != nil {
		return err
	}
	c.Reply.String(library.Name)
	return nil
}

func deleteLibrary(c *command.Call) error {
	c.Reply.OK()
	return c.Tenant.Lua.Libraries.Delete(c.Tx, string(c.Args[0]))
}

func flushLibraries(c *command.Call) error {
	switch {
	case len(c.Args) > 1:
		return c.ErrSubcommandSyntax()
	case !command.IsFlushMode(c.Args):
		return resp.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	c.Tenant.Lua.Libraries.Flush(c.Tx)
	c.Reply.OK()
	return nil
}

func listLibraries(c *command.Call) error {
	libraries, withCode, filtered := c.Tenant.Lua.Libraries.All(), false, false
	for o := command.ReadOptions(c.Args); o.More(); {
		switch {
		case !withCode && o.Accept("WITHCODE"):
			withCode = true
		case !filtered && o.Accept("LIBRARYNAME"):
			filtered = true
			if !o.More() {
				return resp.Error("ERR library name argument was not given")
			}
			pattern := strings.ToLower(string(o.Next()))
			libraries = slices.DeleteFunc(libraries, func(l *scripting.Library) bool { return !glob.Match(pattern, strings.ToLower(l.Name)) })
		default:
			return resp.Error("ERR Unknown argument " + string(o.Next()))
		}
	}
	c.Reply.Array(len(libraries))
	for _, library := range libraries {
		describeLibrary(c.Reply, library, withCode)
		c.Tx.Work(len(library.Functions))
	}
	return nil
}

func describeLibrary(w *resp.Writer, library *scripting.Library, withCode bool) {
	if withCode {
		w.Map(4)
	} else {
		w.Map(3)
	}
	w.Field("library_name").String(library.Name)
	w.Field("engine").String(engine)
	w.Field("functions").Array(len(library.Functions))
	for _, f := range library.Functions {
		w.Map(3)
		w.Field("name").String(f.Name)
		w.Field("description").BulkOrNull(f.Description)
		flags := f.Flags.Names()
		w.Field("flags").Set(len(flags))
		for _, flag := range flags {
			w.Status(flag)
		}
	}
	if withCode {
		w.Field("library_code").String(library.Source)
	}
}
