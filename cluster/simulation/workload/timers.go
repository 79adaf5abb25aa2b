package workload

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// timers has one timer that repeats, and sets many that run once. Each due time must run once, whatever the clocks do.
// A run fails only if the disk is full, and then says so in the timers' journal, which must be large enough for all runs.
var timers = Workload{Name: "timers", Start: func(r *Run, c *Client) func(*Client) {
	const every = 200 * time.Millisecond
	c.Must("PROCESSOR.DEPLOY", "tick", `redis.call('RPUSH', KEYS[1], string.format('%d', timer.due))`)
	began := time.Now()
	first := c.Must("TIMER.SET", "tick", "EVERY", strconv.FormatInt(every.Milliseconds(), 10), "MISSED", "ALL", "DO", "INVOKE", "tick", "ticks").N
	alarms := newItems(r, "the run of timer")
	r.RepeatOnce(func(c *Client, luck *rand.Rand) {
		name := "alarm" + r.Unique()
		alarms.add(name, c.Do("TIMER.SET", name, "AFTER", strconv.Itoa(1+luck.IntN(500)), "DO", "RPUSH", "alarms", name).Outcome)
	})
	return func(c *Client) {
		due, refused := int(time.Since(began)/every), refusedRuns(c)
		r.Await("the timer to catch up", func() bool { return int(c.Must("LLEN", "ticks").N)+len(refused["tick"]) > due })
		c.Must("TIMER.DEL", "tick")
		ticks := append(c.Must("LRANGE", "ticks", "0", "-1").Strings(), refused["tick"]...)
		slices.Sort(ticks)
		for i, ran := range ticks {
			if want := strconv.FormatInt(first+int64(i)*every.Milliseconds(), 10); ran != want {
				r.Failf("run %d of the timer was for %s, and not for %s", i+1, ran, want)
				break
			}
		}

		delete(refused, "tick")
		for name := range refused {
			alarms.find(name)
			c.Must("TIMER.DEL", name) // one that has failed is kept
		}
		r.Await("the timers that run once to be gone", func() bool { return len(c.Must("TIMER.LIST", "MATCH", "alarm*").Items) == 0 })
		alarms.find(c.Must("LRANGE", "alarms", "0", "-1").Strings()...)
		alarms.check()
	}
}}

// refusedRuns has the due times, by timer, of the runs that a full disk has refused.
func refusedRuns(c *Client) map[string][]string {
	refused := map[string][]string{}
	reply := c.Must("EVENTS.READ", "__timer__:*", "0", "COUNT", "10000")
	for ; reply.OK() && len(reply.Items[1].Items) > 0; reply = c.Must("EVENTS.READ", "__timer__:*", string(reply.Items[0].Text), "COUNT", "10000") {
		for _, item := range reply.Items[1].Items {
			var event struct {
				Type, Timer, Error string
				Due                json.Number
			}
			switch err := json.Unmarshal(item.Text, &event); {
			case strings.HasPrefix(event.Timer, "order:"): // another workload's
			case event.Type == "failed" && strings.HasPrefix(event.Error, "MISCONF"):
				refused[event.Timer] = append(refused[event.Timer], event.Due.String())
			case err != nil || !slices.Contains([]string{"scheduled", "started", "completed"}, event.Type):
				c.run.Failf("the timers' journal has %s", item.Text)
			}
		}
	}
	return refused
}
