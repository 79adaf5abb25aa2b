package timer_test

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"gridis/command/commandtest"
)

func TestAClockThatStepsBackRepeatsNothing(t *testing.T) {
	for _, schedule := range []string{"EVERY 1000", `CRON "* * * * * *"`} {
		commandtest.WithFakeClock(t, func(t *testing.T) {
			c := restored(t, nil)
			var step atomic.Int64
			c.timers.Env.Now = func() time.Time { return time.Now().Add(time.Duration(step.Load())) }
			c.Expect("TIMER.SET t "+schedule+" MISSED ALL DO INCR n", "…1000")
			time.Sleep(3500 * time.Millisecond)
			step.Store(int64(-3 * time.Second))
			time.Sleep(3 * time.Second)
			c.Expect("GET n", `"3"`)
			time.Sleep(time.Second)
			c.Expect("GET n", `"4"`)
			step.Store(int64(time.Minute))
			time.Sleep(time.Second)
			c.Expect("GET n", `"68"`)
		})
	}
}

func TestRunsAcrossAClockChange(t *testing.T) {
	for _, tc := range []struct{ cron, zone, from string }{
		{"30 2 * * *", "America/New_York", "2027-03-14T06:00:00Z"}, {"30 1 * * *", "America/New_York", "2027-11-07T05:00:00Z"},
		{"0 0 * * *", "America/Santiago", "2027-09-05T03:00:00Z"}, {"30 23 * * *", "America/Santiago", "2027-04-04T02:00:00Z"},
		{"15 2 * * *", "Australia/Lord_Howe", "2027-10-02T15:00:00Z"}, {"45 1 * * *", "Australia/Lord_Howe", "2027-04-03T14:00:00Z"},
		{"0 0 29 2 *", "UTC", "2028-02-28T23:00:00Z"},
	} {
		commandtest.WithFakeClock(t, func(t *testing.T) {
			from, _ := time.Parse(time.RFC3339, tc.from)
			time.Sleep(time.Until(from))
			c, began := restored(t, nil), time.Now()
			var minutes atomic.Int64
			c.timers.Env.Now = func() time.Time { return began.Add(time.Duration(minutes.Load()) * time.Minute) }
			c.Expect(fmt.Sprintf("TIMER.SET t CRON %q TZ %s MISSED ALL DO INCR n", tc.cron, tc.zone), "1…")
			for minutes.Add(5) < 180 {
				time.Sleep(time.Second)
			}
			if got := string(c.Do("GET", "n").Text); got != "1" {
				t.Errorf("%s in %s ran %q times", tc.cron, tc.zone, got)
			}
		})
	}
}

func TestMissedRunsWhileBusy(t *testing.T) {
	for policy, want := range map[string]string{"ONCE": `"1"`, "SKIP": "nil", "ALL": `"5"`} {
		commandtest.WithFakeClock(t, func(t *testing.T) {
			c := restored(t, nil)
			c.Expect("TIMER.SET t EVERY 100 MISSED "+policy+" DO INCR n", "…100")
			c.Expect("CLIENT PAUSE 530 WRITE", "+OK")
			time.Sleep(590 * time.Millisecond)
			c.Expect("GET n", want)
			c.Expect("TIMER.NEXT t", "[…600]")
		})
	}
}

func TestALongRunNeitherOverlapsNorDelaysOthers(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		c := restored(t, nil)
		c.Expect("TIMER.SET slow EVERY 1000 DO SLOW a", "…1000")
		c.Expect("TIMER.SET quick EVERY 1000 DO INCR b", "…1000")
		time.Sleep(3200 * time.Millisecond)
		c.Expect("MGET a b", `["1", "3"]`)
		c.Expect("TIMER.RUN slow", "-ERR timer 'slow' is running, and its runs never overlap")
		c.Expect("TIMER.HISTORY slow", `[["run", 1, …"ended", nil, "status", "started", "result", nil]]`)

		c.Expect("TIMER.DEL slow", "1")
		c.Expect("TIMER.SET slow AFTER 0 DO INCR c", "…200")
		time.Sleep(200 * time.Millisecond)
		c.Expect("GET c", "nil")
		time.Sleep(200 * time.Millisecond)
		c.Expect("GET c", `"1"`)
	})
}

func TestEditsCanBeUndone(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		c := restored(t, nil)
		c.Expect("TIMER.SET t EVERY 100 DO INCR n", "…100")
		cursor, bytes := string(c.Do("EVENTS.READ", "__timer__:*", "$").Items[0].Text), c.timers.Bytes()
		for _, edit := range []string{"TIMER.SET u AFTER 0 DO INCR n", "TIMER.SET t AFTER 0 DO INCR other", "TIMER.PAUSE t", "TIMER.DEL t"} {
			c.Do(commandtest.Split(t, "UNDONE "+edit)...)
		}
		c.Expect("EVENTS.READ __timer__:* "+cursor, `["`+cursor+`", []]`)
		if c.timers.Bytes() != bytes {
			t.Errorf("%d bytes, want %d", c.timers.Bytes(), bytes)
		}
		time.Sleep(250 * time.Millisecond)
		c.Expect("MGET n other", `["2", nil]`)
	})
}

func TestListingInPagesFindsEachTimerOnce(t *testing.T) {
	c, seen := commandtest.Start(t).Connect(), map[string]int{}
	for i := range 300 {
		c.Do("TIMER.SET", strconv.Itoa(i), "EVERY", "3600000")
	}
	for cursor, pages := "0", 0; pages == 0 || cursor != "0"; pages++ {
		page := c.Do("TIMER.LIST", "CURSOR", cursor, "COUNT", "7")
		for _, timer := range page.Items[1].Items {
			seen[string(timer.Items[1].Text)]++
		}
		cursor = string(page.Items[0].Text)
		c.Do("TIMER.SET", fmt.Sprint("late", pages), "EVERY", "3600000")
	}
	for i := range 300 {
		if n := seen[strconv.Itoa(i)]; n != 1 {
			t.Errorf("timer %d was listed %d times", i, n)
		}
	}
}
