// Package report turns the benchmark's rounds into figures, a table and a chart.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Unit is what a figure counts.
type Unit struct {
	Name         string
	MoreIsBetter bool
}

// Series is one contender's figure in each round.
type Series struct {
	Name   string
	Rounds []float64
}

// Row is one measurement. Its first series is Gridis, and any others are what that is compared with.
type Row struct {
	Group, Name string
	Unit        Unit
	Series      []Series
	Failure     string
}

// Median is the middle value, or the mean of the middle two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Compared reports whether the row has a ratio.
func (r Row) Compared() bool { return r.Failure == "" && len(r.Series) > 1 }

// Ratio is the median, over the rounds, of Gridis's figure divided by that of the rival whose median is best.
func (r Row) Ratio() float64 {
	best := r.Series[1]
	for _, rival := range r.Series[2:] {
		if Median(rival.Rounds) > Median(best.Rounds) == r.Unit.MoreIsBetter {
			best = rival
		}
	}
	var ratios []float64
	for round, figure := range r.Series[0].Rounds {
		ratios = append(ratios, figure/best.Rounds[round])
	}
	return Median(ratios)
}

// Heading starts a Markdown table of rows.
const Heading = "| Row | Unit | Gridis | Beside | Ratio |\n|---|---|--:|---|--:|"

// String is the row as a line of the table.
func (r Row) String() string {
	if r.Failure != "" {
		return fmt.Sprintf("| %s | | FAILED | %s | |", r.Name, r.Failure)
	}
	figure := Median(r.Series[0].Rounds)
	var rivals []string
	for _, rival := range r.Series[1:] {
		rivals = append(rivals, rival.Name+" "+Short(Median(rival.Rounds)))
	}
	ratio := ""
	if r.Compared() {
		ratio = Short(r.Ratio()) + "×"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s |", r.Name, r.Unit.Name, Short(figure), strings.Join(rivals, ", "), ratio)
}

// Short writes a number with about three digits.
func Short(n float64) string {
	switch size := math.Abs(n); {
	case size >= 999_500:
		return Short(n/1e6) + "M"
	case size >= 9995:
		return Short(n/1e3) + "k"
	case size >= 99.95:
		return strconv.FormatFloat(n, 'f', 0, 64)
	case size >= 9.995:
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	return strconv.FormatFloat(n, 'f', 2, 64)
}
