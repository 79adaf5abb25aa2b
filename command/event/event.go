// Package event is the command that reads journals of events.
package event

import (
	"errors"
	"math"
	"slices"
	"time"

	"gridis/command"
	"gridis/pubsub/event"
	"gridis/pubsub/journal"
	"gridis/resp"
	"gridis/store"
)

// Family declares the commands.
var Family = command.Family{Name: "event", Category: "pubsub", Commands: []command.Spec{
	{Name: "EVENTS.READ", Syntax: "channel cursor [COUNT count] [BLOCK ms]", Run: read,
		Flags: command.ReadOnly | command.Blocking, Channels: command.FirstChannel, Scope: command.ScopeShards,
		Summary: "Gives the events that a channel's journal has after a cursor, and the next cursor."},
}}

const defaultCount = 100

// reader is one EVENTS.READ on its way through a journal.
type reader struct {
	c *command.Call
	source
	cursor       journal.Cursor
	events       resp.Writer
	count, limit int // of the events
}

func read(c *command.Call) (err error) {
	r, blocks, timeout := reader{c: c, events: c.NewWriter(), limit: defaultCount}, false, time.Duration(0)
	o := command.ReadOptions(c.Args[2:])
	for o.More() {
		switch {
		case o.Accept("COUNT"):
			r.limit = int(o.IntIn(1, math.MaxInt, errors.New("COUNT takes a positive number")))
		case o.Accept("BLOCK"):
			millis := o.IntIn(0, math.MaxInt64, errors.New("BLOCK takes a number of milliseconds, or 0 for no limit"))
			blocks, timeout = true, time.Duration(min(millis, 1<<42))*time.Millisecond
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	if o.Err() != nil {
		return o.Err()
	}
	if r.cursor, err = journal.ParseCursor(string(c.Args[1])); err != nil {
		return err
	}
	found, err := r.try()
	if err == nil && !found && blocks {
		err = r.await(timeout)
	}
	if err != nil {
		return err
	}
	c.Reply.Array(2)
	c.Reply.String(r.cursor.String())
	c.Reply.Array(r.count)
	c.Reply.Raw(r.events.Bytes())
	return nil
}

func (r *reader) await(timeout time.Duration) error {
	r.c.Pin(1, []byte(r.cursor.String()))
	signal := command.Signal{Timeout: timeout, Try: r.try}
	signal.Watch = func(wake func()) (stop func()) { return r.place().watch(r.c, store.AllShards, wake) }
	if !r.place().isEverywhere(r.c) {
		signal.AtLeaders = func() command.Task { return readersLine.Join(r.place(), store.AllShards) }
	}
	return r.c.AwaitSignal(signal)
}

func (r *reader) place() place { return place{r.journal, r.cursor} }

// try opens the channel anew, since its keyset may have been replaced during a wait.
func (r *reader) try() (found bool, err error) {
	if r.source, err = openSource(r.c, r.c.Args[0]); err == nil {
		err = r.catchUp()
	}
	return r.count > 0, err
}

// catchUp gathers events until it has enough, or the journal has no more. A gap is always the first.
func (r *reader) catchUp() error {
	var seen event.ID
	for more := true; more; {
		page, err := r.place().nextPage(r.c)
		switch {
		case err != nil:
			return err
		case page.Gap && r.count > 0:
			return nil
		case page.Gap:
			r.add([]byte(event.Gap))
		}
		// Members give their lanes at different moments, so a page with a flush may lack
		// entries from before it. One that is asked for once the flush has been seen cannot.
		entries := page.Entries
		r.cursor, more = page.Start, page.More
		if at := slices.IndexFunc(entries, func(e journal.Entry) bool { return e.ID > seen && r.clears(e) }); at >= 0 {
			seen, entries, more = entries[len(entries)-1].ID, entries[:at], true
		}
		if !r.take(entries) {
			return nil
		}
	}
	return nil
}

// take passes some entries, and reports whether there is room for more events.
func (r *reader) take(entries []journal.Entry) (hasRoom bool) {
	var json event.JSON
	for _, e := range entries {
		if r.count == r.limit {
			return false
		}
		if json = r.render(json[:0], e); len(json) > 0 {
			r.add(json)
		}
		r.cursor.Pass(e.ID)
		r.c.Tx.Work(4 + len(e.Body)/64)
	}
	return r.count < r.limit
}

func (r *reader) add(json []byte) {
	r.events.Bulk(json)
	r.count++
}
