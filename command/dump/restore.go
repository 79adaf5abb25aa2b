package dump

import (
	"errors"
	"fmt"
	"math"

	"gridis/command"
	"gridis/persist/rdb"
	"gridis/resp"
)

const (
	errBusyKey   resp.Error = "BUSYKEY Target key name already exists."
	errTTL       resp.Error = "ERR Invalid TTL value, must be >= 0"
	errIdleTime  resp.Error = "ERR Invalid IDLETIME value, must be >= 0"
	errFrequency resp.Error = "ERR Invalid FREQ value, must be >= 0 and <= 255"
)

func dump(c *command.Call) error {
	if e := c.Tx.Find(c.Args[0]); e.Exists() {
		c.Reply.Bulk(rdb.Dump(&e))
	} else {
		c.Reply.Null()
	}
	return nil
}

const notGiven = -1

type restoreOptions struct {
	replace                bool
	unit                   command.TimeUnit
	idleSeconds, frequency int64
}

func parseRestoreOptions(args [][]byte) (restoreOptions, error) {
	r := restoreOptions{unit: command.Milliseconds, idleSeconds: notGiven, frequency: notGiven}
	o := command.ReadOptions(args)
	upTo := func(most int64, refusal error) int64 {
		n := o.Int()
		if n < 0 || n > most {
			o.Fail(refusal)
		}
		return n
	}
	for o.More() {
		switch {
		case o.Accept("REPLACE"):
			r.replace = true
		case o.Accept("ABSTTL"):
			r.unit = command.UnixMilliseconds
		case r.frequency == notGiven && o.Accept("IDLETIME"):
			r.idleSeconds = upTo(math.MaxInt64, errIdleTime)
		case r.idleSeconds == notGiven && o.Accept("FREQ"):
			r.frequency = upTo(math.MaxUint8, errFrequency)
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	return r, o.Err()
}

func restore(c *command.Call) error {
	options, err := parseRestoreOptions(c.Args[3:])
	if err != nil {
		return err
	}
	e := c.Tx.Find(c.Args[0])
	if e.Exists() && !options.replace {
		return errBusyKey
	}
	deadline, err := parseTTL(c, options.unit)
	if err != nil {
		return err
	}
	// A value that is due already is checked like any other, and then leaves no trace.
	due, before := deadline != 0 && c.Tx.HasCome(deadline), c.Tx.Savepoint()
	err = rdb.Restore(&e, c.Args[2], func(warning string) {
		c.Instance.Logger.Warn("RESTORE: "+warning, "tenant", c.Tenant.Name, "key", fmt.Sprintf("%.200s", c.Args[0]))
	})
	if err != nil || due {
		c.Tx.Rollback(before)
	} else {
		c.Tx.Release()
	}
	switch {
	case err != nil:
		return badPayload(err)
	case due:
		e.Delete()
	default:
		if deadline != 0 {
			e.StartDeadline(deadline)
		}
		if options.idleSeconds != notGiven {
			e.SetIdleSeconds(options.idleSeconds)
		} else if options.frequency != notGiven {
			e.SetFrequency(uint8(options.frequency))
		}
	}
	c.Reply.OK()
	return nil
}

func parseTTL(c *command.Call, unit command.TimeUnit) (deadline int64, err error) {
	switch ttl, err := command.Int(c.Args[1]); {
	case err != nil || ttl == 0:
		return 0, err
	case ttl < 0:
		return 0, errTTL
	default:
		return c.Deadline(ttl, unit)
	}
}

func badPayload(cause error) error {
	if errors.Is(cause, rdb.ErrFooter) {
		return cause
	}
	return fmt.Errorf("Bad data format: %w", cause) //nolint:staticcheck // Redis's words
}
