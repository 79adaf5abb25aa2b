package aggregate

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestASumDoesNotDependOnItsOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for terms, want := range map[string]string{
		"1e300 0.5 -1e300 1":                                "1.5",
		"0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1":           "1",
		"9223372036854775807 9223372036854775807 -1":        "18446744073709551613",
		"-9223372036854775808 -1 0":                         "-9223372036854775809",
		"0.1 0.2":                                           "0.3",
		"19.99 -0.09 1E2 25e-1 0.000 none":                  "122.4",
		"12345678901234567.89 0.01":                         "12345678901234567.9",
		"-9223372036854775809 1.00000000000000000001":       "-9223372036854775807.99999999999999999999",
		"1e300 1e300":                                       "2e+300",
		"1e-99999999999999999999 0e99999999999 1":           "1",
		"0.5" + strings.Repeat("0", 1000) + "1 1":           "1.5",
		"0." + strings.Repeat("0", 99999) + "1e99999999999": "inf",
		"1e999 1":      "inf",
		"1e999 -1e999": "nan",
	} {
		for range 20 {
			var halves [2]sum
			texts := strings.Fields(terms)
			for _, i := range random.Perm(len(texts)) {
				halves[random.IntN(2)].add([]byte(texts[i]))
			}
			halves[0].merge(&halves[1])
			if string(halves[0].over(1)) != want {
				t.Fatalf("%s: got %s, want %s", terms, halves[0].over(1), want)
			}
		}
	}
}
