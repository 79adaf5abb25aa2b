package skew

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAClockDriftsAndOnlyItsDateSteps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, fast := time.Now(), New(1.25)
		time.Sleep(fast.Timer(5 * time.Second))
		fast.Step(-time.Second)
		got := [...]time.Duration{time.Since(began), fast.Steady(time.Now()).Sub(began), fast.Now().Sub(began), (*Clock)(nil).Now().Sub(began)}
		if want := [...]time.Duration{4 * time.Second, 5 * time.Second, 4 * time.Second, 4 * time.Second}; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
