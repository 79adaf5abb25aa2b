package timer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gridis/command"
	"gridis/scheduler"
	"gridis/scheduler/schedule"
)

const maxNameBytes, maxRetries = 1024, 1000

var (
	kindWords   = []string{scheduler.Cron: "cron", scheduler.Every: "every", scheduler.At: "at", scheduler.After: "after"}
	policyWords = []string{scheduler.RunOnce: "once", scheduler.Skip: "skip", scheduler.RunAll: "all"}

	errRetry    = fmt.Errorf("RETRY takes a count from 1 to %d, and a positive number of milliseconds", maxRetries)
	errSchedule = errors.New("a timer needs exactly one of CRON, EVERY, AT and AFTER")
)

func set(c *command.Call) error {
	name := string(c.Args[0])
	if name == "" || name == "*" || len(name) > maxNameBytes {
		return fmt.Errorf("a timer's name is 1 to %d bytes, and not '*'", maxNameBytes)
	}
	spec, ifMissing, err := parseSpec(c.Args[1:])
	if err == nil {
		_, err = spec.FirstDue(c.Tx.Now())
	}
	if err == nil {
		err = bindAction(c, &spec.Action)
	}
	if err != nil {
		return err
	}
	if c.Coordinates() {
		return c.Atomically(func() error { return setAt(c, spec.Home(name), ifMissing) })
	}
	return withTimer(c, spec.Home(name), func(old *scheduler.Info) error {
		if old != nil && ifMissing {
			replyDue(c.Reply, old.Due)
			return maySee(c, old)
		}
		if old != nil {
			if err := mayChange(c, old); err != nil {
				return err
			}
		}
		if err := checkProcessor(c, spec); err != nil {
			return err
		}
		if err := c.Tenant.Timers.Set(c.Tx, name, spec); err != nil {
			return err
		}
		replyDue(c.Reply, c.Tenant.Timers.Get(c.Tx, name).Due)
		return nil
	})
}

// checkProcessor fails if the action names a processor that does not exist. The caller must hold a shard, and any will do.
func checkProcessor(c *command.Call, spec *scheduler.Spec) (err error) {
	if spec.Processor != "" {
		_, err = c.Tenant.Lua.Processors.Find([]byte(spec.Processor))
	}
	return err
}

func parseSpec(args [][]byte) (spec *scheduler.Spec, ifMissing bool, err error) {
	spec = new(scheduler.Spec)
	o, schedules, zoned := command.ReadOptions(args), 0, false
	for o.More() && spec.Words == nil {
		switch kind := slices.IndexFunc(kindWords, o.Accept); {
		case kind >= 0:
			spec.Kind, schedules = scheduler.Kind(kind), schedules+1
			readSchedule(&o, spec)
		case o.Accept("TZ"):
			spec.Zone, zoned = string(o.Next()), true
		case o.Accept("NX"):
			ifMissing = true
		case o.Accept("MISSED"):
			policy := slices.IndexFunc(policyWords, o.Accept)
			spec.Missed = scheduler.Policy(policy)
			if policy < 0 {
				o.Fail(errors.New("MISSED takes ONCE, SKIP or ALL"))
			}
		case o.Accept("RETRY"):
			spec.Retries = o.IntIn(1, maxRetries, errRetry)
			spec.RetryMillis = o.IntIn(1, schedule.Latest, errRetry)
		case o.Accept("PAYLOAD"):
			spec.Payload = append([]byte{}, o.Next()...)
		case o.Accept("DO"):
			spec.Words = o.Rest()
			if !o.More() {
				o.Fail(errors.New("DO needs a command"))
			}
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	switch {
	case schedules != 1:
		err = errSchedule
	case zoned && spec.Kind != scheduler.Cron:
		err = errors.New("TZ goes only with CRON")
	case !zoned && spec.Kind == scheduler.Cron:
		spec.Zone = "UTC"
	}
	return spec, ifMissing, cmp.Or(o.Err(), err)
}

func readSchedule(o *command.Options, spec *scheduler.Spec) {
	switch spec.Kind {
	case scheduler.Cron:
		spec.Cron = string(o.Next())
	case scheduler.Every:
		spec.Millis = o.IntIn(1, schedule.Latest, errors.New("EVERY takes a positive number of milliseconds"))
	case scheduler.After:
		spec.Millis = o.IntIn(0, schedule.Latest, errors.New("AFTER takes a number of milliseconds, 0 or more"))
	case scheduler.At:
		spec.Millis = readTime(o, "AT")
	}
}

func readTime(o *command.Options, option string) int64 {
	const earliest = 1e11 // as milliseconds this is in 1973, and as seconds in the year 5138
	millis := o.Int()
	if millis < earliest {
		o.Fail(fmt.Errorf("%s takes Unix milliseconds, and %d looks like seconds", option, millis))
	} else if millis > schedule.Latest {
		o.Fail(fmt.Errorf("%s takes Unix milliseconds, and %d is after the year 9999", option, millis))
	}
	return millis
}

// bindAction checks the command as far as can be done before it runs, and notes what it reaches.
func bindAction(c *command.Call, a *scheduler.Action) error {
	a.DB, a.Owner = c.Tx.DB(), c.Caller.User()
	if a.Words == nil {
		return nil
	}
	r, err := c.Table.Resolve(a.Words)
	if err != nil {
		return err
	}
	switch s := r.Spec; {
	case !s.Is(command.Write|command.ReadOnly|command.MayReplicate) || s.Is(command.Admin|command.NoMulti|command.Secret):
		return fmt.Errorf("a timer runs only data commands, and '%s' is not one", s.ID())
	case r.Blocks():
		return fmt.Errorf("a timer cannot run '%s', which blocks", s.ID())
	case s.Is(command.Invokes):
		a.Processor = string(r.Args()[0])
	}
	for key := range r.Spec.KeysIn(r.Args()) {
		a.Keys = append(a.Keys, key)
	}
	a.AnyKey = r.Spec.Scope != command.ScopeKeys && !r.Spec.Is(command.Invokes) || r.Spec.Scope == command.ScopeShards // a processor's outcome is private in any case
	return cmp.Or(c.MayDelegate(r), c.CheckArguments(r))
}

// checkSet is for a TIMER.SET that is itself a timer's command. It loops, since there is no bound on how deep those go.
func checkSet(c *command.Call) error {
	r := c.Request
	for r.Spec == c.Spec {
		inner, _, err := parseSpec(r.Args()[1:])
		if err != nil || inner.Words == nil {
			return err
		}
		if r, err = c.Table.Resolve(inner.Words); err != nil {
			return err
		}
	}
	return c.CheckArguments(r)
}
