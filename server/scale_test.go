package server

import (
	"testing"
	"time"
)

// machine says how many cores' worth of work the loops can get, and how much their clients ask for.
type machine struct{ cores, demand, efficiency float64 }

// run returns the share of some seconds that was spent with each number of loops.
func (m machine) run(s *scaler, seconds int) map[int]float64 {
	samples, shares := seconds*int(time.Second/sampleInterval), map[int]float64{}
	for range samples {
		loops := float64(s.loops())
		shares[s.loops()] += 1 / float64(samples)
		cores := min(loops, m.cores, m.demand)
		served := 1 + (cores-1)*m.efficiency
		s.observe(sample{length: sampleInterval, busy: min(m.demand/loops, 1), cores: cores, bytesPerSecond: min(served, cores)})
	}
	return shares
}

func TestLoopsAreUsedOnlyWhereTheyPay(t *testing.T) {
	for name, c := range map[string]struct {
		machine
		want int
	}{
		"a light load":             {machine{cores: 8, demand: 0.5, efficiency: 1}, 1},
		"three cores' work":        {machine{cores: 8, demand: 3, efficiency: 1}, 4},
		"more work than cores":     {machine{cores: 8, demand: 20, efficiency: 0.8}, 8},
		"a quota of two cores":     {machine{cores: 2, demand: 20, efficiency: 1}, 2},
		"a client on the same two": {machine{cores: 1.1, demand: 20, efficiency: 1}, 1},
		"a hot key":                {machine{cores: 8, demand: 20, efficiency: -0.2}, 1},
	} {
		if shares := c.run(&scaler{most: 8}, 60); shares[c.want] < 0.97 {
			t.Errorf("%s: want %d loops nearly all the time, got %v", name, c.want, shares)
		}
	}
}

func TestLoopsFollowALoadThatChanges(t *testing.T) {
	s := &scaler{most: 6}
	heavy, light := machine{cores: 8, demand: 20, efficiency: 1}, machine{cores: 8, demand: 0.2, efficiency: 1}
	for range 3 {
		heavy.run(s, 1)
		if s.loops() != 6 {
			t.Fatalf("%d loops after a second of heavy load", s.loops())
		}
		light.run(s, 1)
		if s.loops() != 1 {
			t.Fatalf("%d loops after a second of light load", s.loops())
		}
	}
}
