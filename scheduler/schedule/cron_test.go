package schedule_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gridis/scheduler/schedule"
)

const layout = "2006-01-02 15:04:05 -0700"

func parse(t *testing.T, expression, zone string) *schedule.Cron {
	t.Helper()
	c, err := schedule.ParseCron(expression, zone)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func millis(t *testing.T, text string) int64 {
	t.Helper()
	at, err := time.Parse(layout, text)
	if err != nil {
		t.Fatal(err)
	}
	return at.UnixMilli()
}

func TestDueTimes(t *testing.T) {
	const newYork, santiago, lordHowe = "America/New_York", "America/Santiago", "Australia/Lord_Howe"
	for _, tc := range []struct {
		name, expression, zone string
		times                  []string // a start, then the due times after it
	}{
		{"New York skips", "30 2 * * *", newYork, []string{"2027-03-13 02:30:00 -0500", "2027-03-14 03:00:00 -0400", "2027-03-15 02:30:00 -0400"}},
		{"several skipped run once", "*/20 2,3 * * *", newYork, []string{"2027-03-14 01:00:00 -0500", "2027-03-14 03:00:00 -0400", "2027-03-14 03:20:00 -0400"}},
		{"New York repeats", "30 1 * * *", newYork, []string{"2027-11-06 01:30:00 -0400", "2027-11-07 01:30:00 -0400", "2027-11-08 01:30:00 -0500"}},
		{"set in the repeat", "30 1 * * *", newYork, []string{"2027-11-07 01:10:00 -0500", "2027-11-08 01:30:00 -0500"}},
		{"real time forward", "30 * * * *", newYork, []string{"2027-03-14 01:30:00 -0500", "2027-03-14 03:30:00 -0400"}},
		{"real time back", "30 * * * *", newYork, []string{"2027-11-07 00:30:00 -0400", "2027-11-07 01:30:00 -0400", "2027-11-07 01:30:00 -0500", "2027-11-07 02:30:00 -0500"}},
		{"Santiago skips midnight", "@daily", santiago, []string{"2027-09-04 00:00:00 -0400", "2027-09-05 01:00:00 -0300", "2027-09-06 00:00:00 -0300"}},
		{"Santiago keeps the weekday", "0 12 * * 6", santiago, []string{"2027-09-04 12:00:00 -0400", "2027-09-11 12:00:00 -0300"}},
		{"Santiago repeats", "30 23 * * *", santiago, []string{"2027-04-02 23:30:00 -0300", "2027-04-03 23:30:00 -0300", "2027-04-04 23:30:00 -0400"}},
		{"Lord Howe skips half an hour", "15 2 * * *", lordHowe, []string{"2027-10-02 02:15:00 +1030", "2027-10-03 02:30:00 +1100", "2027-10-04 02:15:00 +1100"}},
		{"Lord Howe repeats half an hour", "45 1 * * *", lordHowe, []string{"2027-04-03 01:45:00 +1100", "2027-04-04 01:45:00 +1100", "2027-04-05 01:45:00 +1030"}},
		{"Lord Howe in real time", "45 * * * *", lordHowe, []string{"2027-04-04 01:00:00 +1100", "2027-04-04 01:45:00 +1100", "2027-04-04 01:45:00 +1030"}},
		{"leap days", "0 0 29 2 *", "UTC", []string{"2027-01-01 00:00:00 +0000", "2028-02-29 00:00:00 +0000", "2032-02-29 00:00:00 +0000"}},
		{"2100 has no leap day", "0 0 29 2 *", newYork, []string{"2096-02-29 00:00:00 -0500", "2104-02-29 00:00:00 -0500"}},
		{"the end of a leap year", "0 12 * * *", newYork, []string{"2040-12-30 12:00:00 -0500", "2040-12-31 12:00:00 -0500", "2041-01-01 12:00:00 -0500"}},
		{"seconds", "*/20 * * * * *", "UTC", []string{"2027-01-01 00:00:41 +0000", "2027-01-01 00:01:00 +0000", "2027-01-01 00:01:20 +0000"}},
		{"Sunday is 7", "0 0 * * 6-7", "UTC", []string{"2027-01-01 00:00:00 +0000", "2027-01-02 00:00:00 +0000", "2027-01-03 00:00:00 +0000", "2027-01-09 00:00:00 +0000"}},
		{"a starred day of the month needs the weekday too", "0 0 */2 * 1", "UTC", []string{"2027-01-01 00:00:00 +0000", "2027-01-11 00:00:00 +0000", "2027-01-25 00:00:00 +0000", "2027-02-01 00:00:00 +0000"}},
		{"a starred weekday needs the day of the month too", "0 0 0 1 * */2", "UTC", []string{"2027-01-01 00:00:00 +0000", "2027-04-01 00:00:00 +0000"}},
		{"with no star first, either day will do", "0 0 1,* * 1", "UTC", []string{"2027-01-01 00:00:00 +0000", "2027-01-02 00:00:00 +0000"}},
		{"a date or a weekday", "0 0 5 * 1", "UTC", []string{"2027-01-01 00:00:00 +0000", "2027-01-04 00:00:00 +0000", "2027-01-05 00:00:00 +0000"}},
		{"leap days that are Sundays", "0 0 29 2 */7", "UTC", []string{"2060-02-29 00:00:00 +0000", "2088-02-29 00:00:00 +0000", "2128-02-29 00:00:00 +0000"}},
		{"the last day", "0 0 L * *", "UTC", []string{"2028-01-01 00:00:00 +0000", "2028-01-31 00:00:00 +0000", "2028-02-29 00:00:00 +0000"}},
		{"before the last day, or a date", "0 0 L-2,10 * *", "UTC", []string{"2027-02-01 00:00:00 +0000", "2027-02-10 00:00:00 +0000", "2027-02-26 00:00:00 +0000"}},
		{"the last working day", "0 0 LW * *", "UTC", []string{"2027-01-01 00:00:00 +0000", "2027-01-29 00:00:00 +0000", "2027-02-26 00:00:00 +0000", "2027-03-31 00:00:00 +0000"}},
		{"a working day stays in its month", "0 0 1W * *", "UTC", []string{"2027-04-02 00:00:00 +0000", "2027-05-03 00:00:00 +0000", "2027-06-01 00:00:00 +0000"}},
		{"the nearest working day", "0 0 15W * *", "UTC", []string{"2027-05-01 00:00:00 +0000", "2027-05-14 00:00:00 +0000", "2027-06-15 00:00:00 +0000"}},
		{"the last Friday", "0 0 12 ? * FRIL", newYork, []string{"2027-02-01 00:00:00 -0500", "2027-02-26 12:00:00 -0500", "2027-03-26 12:00:00 -0400"}},
		{"the fifth Monday", "0 0 * * MON#5", "UTC", []string{"2027-01-01 00:00:00 +0000", "2027-03-29 00:00:00 +0000", "2027-05-31 00:00:00 +0000"}},
		{"named weekdays with ?", "0 0 12 ? * MON-FRI", "UTC", []string{"2027-01-01 12:00:00 +0000", "2027-01-04 12:00:00 +0000"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c, due := parse(t, tc.expression, tc.zone), millis(t, tc.times[0])
			for _, want := range tc.times[1:] {
				if due = c.Next(due, due); due != millis(t, want) {
					t.Fatalf("got %v, want %s", time.UnixMilli(due).UTC(), want)
				}
			}
		})
	}
}

func TestImpossibleDatesNeverFire(t *testing.T) {
	for _, expression := range []string{"0 0 30 2 *", "0 0 31 4,6 *", "0 0 30W 2 *", "0 0 L-31 * *"} {
		if due := parse(t, expression, "America/New_York").Next(0, 1.8e12); due != schedule.Never {
			t.Errorf("%s is due at %d", expression, due)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for expression, want := range map[string]string{
		"0 0 * * L": "FRIL", "0 0 1#2 * *": "FRI#3", "0 0 * * MON#6": "FRI#3", "0 0 0 ? * 6#3": "name them", "0 0 * * 15W": "15w",
		"0 0 0 1 1 ? 2030": "year", "0 0 1 1 * 2030": "year", "0 0 12 ? * 2-6": "MON-FRI", "? * * * *": "'?'",
		"TZ=": "TZ option", "CRON_TZ=UTC * * * * *": "TZ option", "@every 100ms": "EVERY", "@reboot": "unrecognized",
		", * * * * *": "field 1", "": "has 0", "* * * *": "has 4", "60 * * * *": "above maximum", "*/0 * * * *": "positive",
		"* * * * 8": "above maximum", strings.Repeat("1,", 600) + "1 * * * *": "longer",
	} {
		if _, err := schedule.ParseCron(expression, "UTC"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", expression, err, want)
		}
	}
	for _, zone := range []string{"Mars/Olympus", "Local", "", "../UTC", "Europe", "."} {
		if _, err := schedule.ParseCron("@daily", zone); err == nil || !strings.Contains(err.Error(), "'"+zone+"'") {
			t.Errorf("zone %q: got %v", zone, err)
		}
	}
}

func TestCountAndSkipAgreeWithNext(t *testing.T) {
	for zone, days := range map[string][]string{
		"America/New_York": {"03-13", "11-06"}, "America/Santiago": {"04-03", "09-04"}, "Australia/Lord_Howe": {"04-03", "10-02"},
	} {
		for _, day := range days {
			for _, expression := range []string{"5,40 */10 * * * *", "0,30 0-59/7 0-3,23 * * *", "30 2 * * *"} {
				c, start := parse(t, expression, zone), millis(t, "2027-"+day+" 00:00:00 +0000")
				dues := []int64{c.Next(start, start)}
				for last := dues[0]; last < start+2*86400e3; dues = append(dues, last) {
					last = c.Next(last, last)
				}
				if !slices.IsSorted(dues) {
					t.Fatalf("%s in %s goes back", expression, zone)
				}
				for i := 0; i < len(dues); i += 1 + len(dues)/60 {
					if n, due := c.Count(dues[0], dues[i]), c.Skip(dues[0], int64(i)); n != int64(i+1) || due != dues[i] {
						t.Fatalf("%s in %s, due time %d at %d: Count is %d, Skip is %d", expression, zone, i, dues[i], n, due)
					}
				}
			}
		}
	}
}

func TestAYearOfSecondsIsCounted(t *testing.T) {
	from, to := millis(t, "2027-01-01 00:00:00 -0500"), millis(t, "2028-01-01 00:00:00 -0500")
	if n := parse(t, "* * * * * *", "America/New_York").Count(from, to); n != 365*86400+1 {
		t.Errorf("got %d", n)
	}
}
