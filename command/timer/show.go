package timer

import (
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/scheduler"
)

func get(c *command.Call) error {
	return withTimer(c, 0, func(t *scheduler.Info) error {
		if t == nil {
			c.Reply.Null()
			return nil
		}
		describe(c.Reply, t)
		return maySee(c, t)
	})
}

func next(c *command.Call) error {
	t, count, err := timerAndCount(c, 1)
	if err != nil {
		return err
	}
	dues := t.Upcoming(count)
	c.Reply.Array(len(dues))
	for _, due := range dues {
		c.Reply.Int64(due)
	}
	return nil
}

func history(c *command.Call) error {
	t, count, err := timerAndCount(c, maxCount)
	if err != nil {
		return err
	}
	runs := t.History()
	runs = runs[:min(count, len(runs))]
	withholdOutcomes(c, t, runs)
	c.Reply.Array(len(runs))
	for i := range runs {
		describeRun(c.Reply, &runs[i])
	}
	return nil
}

const maxCount = 1000

var errCount = fmt.Errorf("the count must be from 1 to %d", maxCount)

// timerAndCount reads the arguments "name [count]".
func timerAndCount(c *command.Call, count int) (t *scheduler.Info, _ int, err error) {
	o := command.ReadOptions(c.Args[1:])
	if o.More() {
		count = int(o.IntIn(1, maxCount, errCount))
	}
	if o.More() {
		o.Fail(command.ErrSyntax)
	}
	if o.Err() != nil {
		return nil, 0, o.Err()
	}
	err = withTimer(c, 0, func(found *scheduler.Info) error {
		if t = found; t == nil {
			return scheduler.ErrNoTimer(string(c.Args[0]))
		}
		return maySee(c, t)
	})
	return t, count, err
}

func describe(w *resp.Writer, t *scheduler.Info) {
	fields := 11
	if t.Retries > 0 {
		fields += 3
	}
	if t.Failing() {
		fields++
	}
	if t.Kind == scheduler.Cron {
		w.Map(fields + 1)
		w.Field("name").String(t.Name)
		w.Field("cron").String(t.Cron)
		w.Field("tz").String(t.Zone)
	} else {
		w.Map(fields)
		w.Field("name").String(t.Name)
		w.Field(kindWords[t.Kind]).Int64(t.Millis)
	}
	w.Field("missed").String(policyWords[t.Missed])
	w.Field("payload").BulkOrNull(t.Payload)
	w.Field("do").Array(len(t.Words))
	for _, word := range t.Words {
		w.Bulk(word)
	}
	w.Field("db").Int(t.DB)
	w.Field("user").String(t.Owner)
	w.Field("paused").Flag(t.Paused)
	w.Field("running").Flag(t.Running)
	w.Field("runs").Int64(t.Runs)
	replyDue(w.Field("next"), t.Due)
	if t.Retries > 0 {
		w.Field("retries").Int64(t.Retries)
		w.Field("retry-ms").Int64(t.RetryMillis)
		replyDue(w.Field("next-retry"), t.RetryAt)
	}
	if t.Failing() {
		w.Field("failing").Flag(true)
	}
}

func describeRun(w *resp.Writer, run *scheduler.Run) {
	w.Map(6)
	w.Field("run").Int64(run.Number)
	w.Field("due").Int64(run.Due)
	w.Field("started").Int64(run.Start)
	w.Field("ended")
	if run.Status == scheduler.Started {
		w.Null()
	} else {
		w.Int64(run.End)
	}
	w.Field("status").String(run.Status.String())
	switch {
	case run.Status == scheduler.Failed:
		w.Field("error").Bulk(run.Outcome)
	case len(run.Outcome) == 0:
		w.Field("result").Null()
	default:
		w.Field("result").Bulk(run.Outcome)
	}
}
