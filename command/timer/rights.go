package timer

import (
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/scheduler"
)

// This file says what a user may do with a timer, which runs with the rights of its owner.

// maySee refuses to show another user's timer to a user who may not read its keys, or use its channel.
func maySee(c *command.Call, t *scheduler.Info) error {
	switch r, known := requestOf(c, t); {
	case t.Owner == c.User():
	case !t.Audience().Admits(c):
		return refusal(t, "uses keys that you may not read")
	case known && r.Spec.Channels == command.FirstChannel && !c.MayUseChannel(r.Args()[0]):
		return refusal(t, "uses a channel that you may not")
	}
	return nil
}

// mayChange refuses a change to another user's timer, unless the caller could run the timer's command itself.
func mayChange(c *command.Call, t *scheduler.Info) error {
	if err := maySee(c, t); err != nil {
		return err
	}
	r, known := requestOf(c, t)
	if t.Owner == c.User() || !known {
		return nil
	}
	if err := c.MayDelegate(r); err != nil {
		return err
	}
	findsKeys := t.AnyKey || t.Processor != ""
	if findsKeys && !r.Spec.Is(command.ReadOnly) && !c.MayAccessEveryKey(command.Takes) {
		return refusal(t, "may reach keys that you may not read and write")
	}
	return nil
}

// withholdOutcomes blanks the results and errors that the user may not see. Call it once maySee has passed.
func withholdOutcomes(c *command.Call, t *scheduler.Info, runs []scheduler.Run) {
	if c.MayReadAll() {
		return
	}
	audience := t.Audience()
	visible := audience.Admits(c) && !audience.HidesOutcome(c) || t.Owner == c.User() && keepsKeys(c, t)
	for i := range runs {
		switch run := &runs[i]; {
		case visible && !run.Inherited:
		case run.Status == scheduler.Failed:
			run.Outcome = []byte("NOPERM the error is withheld, since it may tell of keys that you may not read")
		default:
			run.Outcome = nil
		}
	}
}

// keepsKeys reports whether a timer's owner still has the rights to its keys that its command needs.
func keepsKeys(c *command.Call, t *scheduler.Info) bool {
	r, known := requestOf(c, t)
	if !known {
		return true
	}
	for key, declared := range r.Spec.KeysIn(r.Args()) {
		if !c.Caller.MayAccess(key, declared.AccessIn(r.Args())) {
			return false
		}
	}
	return true
}

// requestOf resolves a timer's command, if it has one.
func requestOf(c *command.Call, t *scheduler.Info) (r command.Request, known bool) {
	if len(t.Words) == 0 {
		return r, false
	}
	r, err := c.Table.Resolve(t.Words)
	return r, err == nil
}

func refusal(t *scheduler.Info, reason string) error {
	return resp.Error(fmt.Sprintf("NOPERM timer '%.128s' is another user's, and %s", t.Name, reason))
}
