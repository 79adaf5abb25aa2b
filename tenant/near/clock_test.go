package near

import (
	"testing"
	"time"
)

func TestTheClockCountsASuspendButNoChangeOfTheDate(t *testing.T) {
	total, asked := time.Hour, 0
	c := &Clock{before: total, suspended: func() time.Duration { asked++; return total }}
	var monotonic, wall time.Duration
	for _, step := range []struct {
		name                   string
		awake, asleep, stepped time.Duration
		want                   time.Duration
		wantAsked              int
	}{
		{"running", time.Second, 0, 0, time.Second, 0},
		{"a suspend", 0, time.Minute, 0, 61 * time.Second, 1},
		{"running again", time.Second, 0, 0, 62 * time.Second, 1},
		{"the date set forward", 0, 0, time.Hour, 62 * time.Second, 2},
		{"the date set back", 0, 0, -2 * time.Hour, 62 * time.Second, 3},
		{"a suspend, and the date set back further", 0, time.Second, -time.Hour, 63 * time.Second, 4},
	} {
		monotonic, wall, total = monotonic+step.awake, wall+step.awake+step.asleep+step.stepped, total+step.asleep
		if got := c.at(monotonic, wall).Sub(0); got != step.want || asked != step.wantAsked {
			t.Errorf("after %s the clock reads %v, having asked %d times; want %v and %d", step.name, got, asked, step.want, step.wantAsked)
		}
	}
}
