package server

import (
	"fmt"
	"time"

	"gridis/command"
	"gridis/instance"
	"gridis/persist"
	"gridis/resp"
)

func (r *report) persistence() {
	status, trouble, unsaved := persist.Status{SavedAt: r.Instance.Started}, new(persist.Trouble), r.Tx.Counts().Changes
	if r.Instance.Saver != nil {
		status = r.Instance.Saver.Saves()
	}
	if saver := r.Instance.Persistence; saver != nil {
		unsaved = saver.Unsaved(r.Tx)
	}
	if t := r.Instance.Trouble(); t != nil {
		trouble = t
	}
	logs, loading := r.Instance.Settings().AppendOnly, trouble.Loading || trouble.Repaired != nil
	r.flag("loading", loading)
	r.flag("async_loading", false)
	r.number("rdb_changes_since_last_save", unsaved)
	r.flag("rdb_bgsave_in_progress", status.Saving || status.SaveWanted)
	r.number("rdb_last_save_time", status.SavedAt.Unix())
	r.outcome("rdb_last_bgsave_status", status.SaveErr)
	r.flag("aof_enabled", logs)
	r.flag("aof_rewrite_in_progress", logs && (status.Saving || status.SaveWanted))
	r.flag("aof_rewrite_scheduled", logs && status.Saving && status.SaveWanted)
	r.outcome("aof_last_bgrewrite_status", status.SaveErr)
	r.outcome("aof_last_write_status", trouble.Refusal)
	if !r.Tenant.IsDefault() {
		return // the rest would tell of other tenants' data
	}
	r.number("rdb_saves", status.Saves)
	took, running := int64(status.SaveTook.Seconds()), int64(-1)
	if status.Saving {
		running = int64(time.Since(status.SaveBegan).Seconds())
	}
	r.number("rdb_last_bgsave_time_sec", took)
	r.number("rdb_current_bgsave_time_sec", running)
	if logs {
		r.number("aof_rewrites", status.Saves)
		r.number("aof_last_rewrite_time_sec", took)
		r.number("aof_current_rewrite_time_sec", running)
	}
	total := status.SnapshotBytes + status.LogBytes
	r.number("aof_base_size", status.SnapshotBytes)
	if logs {
		r.number("aof_current_size", total)
		r.flag("aof_pending_rewrite", status.Saving && status.SaveWanted)
	}
	if logs && r.Instance.Persistence != nil {
		r.count("aof_buffer_length", status.UnwrittenBytes)
	}
	if loading && total > 0 {
		r.number("loading_total_bytes", total)
		r.number("loading_loaded_bytes", status.LoadedBytes)
		r.line("loading_loaded_perc", fmt.Sprintf("%.2f", 100*float64(status.LoadedBytes)/float64(total)))
	}
}

func save(c *command.Call) error {
	if c.Instance.Saver == nil {
		return instance.ErrMemoryOnly
	}
	if err := c.AwaitCommit(c.Instance.Saver.Save()); err != nil {
		return err
	}
	c.Reply.OK()
	return nil
}

func saveInBackground(c *command.Call) error {
	schedule := len(c.Args) == 1 && command.Is(c.Args[0], "SCHEDULE")
	saver := c.Instance.Saver
	switch {
	case len(c.Args) > 0 && !schedule:
		return command.ErrSyntax
	case saver == nil:
		return instance.ErrMemoryOnly
	case !saver.Saves().Saving:
		c.Reply.Status("Background saving started")
	case schedule:
		c.Reply.Status("Background saving scheduled")
	default:
		return resp.Error("ERR Background save already in progress")
	}
	saver.Save()
	return nil
}

func compactLog(c *command.Call) error {
	if c.Instance.Saver == nil {
		return instance.ErrMemoryOnly
	}
	c.Instance.Saver.Save()
	c.Reply.Status("Background append only file rewriting started")
	return nil
}

func lastSave(c *command.Call) error {
	at := c.Instance.Started
	if c.Instance.Saver != nil {
		at = c.Instance.Saver.Saves().SavedAt
	}
	c.Reply.Int64(at.Unix())
	return nil
}

func shutdown(c *command.Call) error {
	var mustSave, noSave, force, abort bool
	for o := command.ReadOptions(c.Args); o.More(); {
		switch {
		case o.Accept("SAVE"):
			mustSave = true
		case o.Accept("NOSAVE"):
			noSave = true
		case o.Accept("FORCE"):
			force = true
		case o.Accept("ABORT"):
			abort = true
		case !o.Accept("NOW"):
			return command.ErrSyntax
		}
	}
	var err error
	switch {
	case mustSave && noSave || abort && len(c.Args) > 1:
		return command.ErrSyntax
	case abort:
		return resp.Error("ERR No shutdown in progress.")
	case mustSave && c.Instance.Saver == nil:
		return instance.ErrMemoryOnly
	case mustSave:
		err = c.AwaitCommit(c.Instance.Saver.Save())
	case !noSave:
		c.Aside(func() { err = c.Instance.SaveForShutdown() })
	}
	if err != nil && !force {
		c.Instance.Logger.Error("not stopping, because the data could not be saved", "error", err)
		return resp.Error("ERR Errors trying to SHUTDOWN. Check logs.")
	}
	c.Instance.RequestShutdown(!noSave && err == nil)
	c.Caller.Closing = true
	return nil
}
