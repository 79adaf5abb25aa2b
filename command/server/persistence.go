package server

import (
	"gridis/command"
	"gridis/resp"
)

func (r *report) persistence() {
	r.count("loading", 0)
	r.number("rdb_changes_since_last_save", r.Tx.Counts().Changes)
	r.count("rdb_bgsave_in_progress", 0)
	r.count("aof_enabled", 0)
	r.count("aof_rewrite_in_progress", 0)
}

func shutdown(c *command.Call) error {
	var save, noSave, abort bool
	for o := command.ReadOptions(c.Args); o.More(); {
		switch {
		case o.Accept("SAVE"):
			save = true
		case o.Accept("NOSAVE"):
			noSave = true
		case o.Accept("ABORT"):
			abort = true
		case !o.Accept("NOW") && !o.Accept("FORCE"):
			return command.ErrSyntax
		}
	}
	switch {
	case save && noSave || abort && len(c.Args) > 1:
		return command.ErrSyntax
	case abort:
		return resp.Error("ERR No shutdown in progress.")
	case save:
		return resp.Error("ERR this version keeps data in memory only, so it cannot save")
	}
	c.Engine.RequestShutdown()
	c.Client.Quit()
	return nil
}
