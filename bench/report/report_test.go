package report

import "testing"

func TestRatioIsAgainstTheBetterRival(t *testing.T) {
	series := []Series{{"Gridis", []float64{6, 8, 90}}, {"Low", []float64{2, 2, 3}}, {"High", []float64{3, 4, 9}}}
	for unit, want := range map[Unit]string{
		{"a second", true}: "| GET | a second | 8.00 | Low 2.00, High 4.00 | 2.00× |",
		{"ms", false}:      "| GET | ms | 8.00 | Low 2.00, High 4.00 | 4.00× |",
	} {
		if got := (Row{Name: "GET", Unit: unit, Series: series}).String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
