//go:build linux

package main

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"gridis/bench/report"
	"gridis/bench/rig"
)

var (
	perSecond    = report.Unit{Name: "a second", MoreIsBetter: true}
	percentHits  = report.Unit{Name: "% hits", MoreIsBetter: true}
	percent      = report.Unit{Name: "%"}
	bytesEach    = report.Unit{Name: "bytes"}
	growth       = report.Unit{Name: "times"}
	seconds      = report.Unit{Name: "s"}
	milliseconds = report.Unit{Name: "ms"}
	microseconds = report.Unit{Name: "µs"}
)

func inMilliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

type bench struct {
	dir      string
	programs []rig.Program // Gridis first
	wanted   *regexp.Regexp
	rows     []report.Row

	group   string
	cores   string // for servers
	servers []*rig.Server
}

// goal is a row that is yet to be measured.
type goal struct {
	name string
	unit report.Unit
}

// A contender gives one figure for each of the goals that it is measured for.
type contender struct {
	name    string
	measure func() []float64
}

// A failure ends a row, or a group that is being set up, as testing's Fatal ends a test.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}

// attempt runs work, and if that fails says so in the row of each goal.
func (b *bench) attempt(goals []goal, work func()) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			for _, g := range goals {
				b.add(report.Row{Name: g.name, Failure: cause.Error()})
			}
		default:
			panic(cause)
		}
	}()
	work()
}

func (b *bench) runGroup(g group) {
	began := time.Now()
	b.group = g.name
	fmt.Printf("\n### %s\n\n%s\n", g.name, report.Heading)
	b.attempt([]goal{{name: "setting up"}}, func() {
		b.splitCores()
		g.run(b)
	})
	b.discardServers()
	fmt.Printf("\n(%.0f s)\n", time.Since(began).Seconds())
}

func (b *bench) add(row report.Row) {
	row.Group = b.group
	b.rows = append(b.rows, row)
	fmt.Println(row)
}

func (b *bench) wants(goals ...goal) bool {
	return slices.ContainsFunc(goals, func(g goal) bool { return b.wanted.MatchString(g.name) })
}

// alone is for figures that have nothing to be compared with.
func (b *bench) alone(rounds int, measure func() []float64, goals ...goal) {
	b.compare(rounds, []contender{{"Gridis", measure}}, goals...)
}

// compare measures contenders in turn, with each round started by the next of them. The first is Gridis.
func (b *bench) compare(rounds int, contenders []contender, goals ...goal) {
	if !b.wants(goals...) {
		return
	}
	b.attempt(goals, func() {
		figures := make([][][]float64, len(contenders)) // by contender, round and goal
		for round := range rounds {
			for turn := range contenders {
				c := (round + turn) % len(contenders)
				figures[c] = append(figures[c], contenders[c].measure())
			}
		}
		for i, g := range goals {
			row := report.Row{Name: g.name, Unit: g.unit}
			for c, contender := range contenders {
				series := report.Series{Name: contender.name}
				for _, round := range figures[c] {
					series.Rounds = append(series.Rounds, round[i])
				}
				row.Series = append(row.Series, series)
			}
			b.add(row)
		}
	})
}

// each makes a contender of each server.
func each(servers []*rig.Server, measure func(*rig.Server) float64) (contenders []contender) {
	for _, s := range servers {
		contenders = append(contenders, single(s.Name, func() float64 { return measure(s) }))
	}
	return contenders
}

func single(name string, measure func() float64) contender {
	return contender{name, func() []float64 { return []float64{measure()} }}
}

// slowRounds is for rows whose runs take seconds.
func slowRounds() int { return min(*rounds, 3) }
