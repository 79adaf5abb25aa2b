package aggregate

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gridis/query/value"
)

func TestASumDoesNotDependOnItsOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for terms, want := range map[string]string{
		"1e300 0.5 -1e300 1":                         "1.5",
		"0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1":    "1",
		"9223372036854775807 9223372036854775807 -1": "18446744073709551613",
		"-9223372036854775808 -1 0":                  "-9223372036854775809",
		"1e999 1":                                    "inf",
		"1e999 -1e999":                               "nan",
	} {
		for range 20 {
			var halves [2]sum
			texts := strings.Fields(terms)
			for _, i := range random.Perm(len(texts)) {
				n, _ := value.ParseNumber([]byte(texts[i]))
				halves[random.IntN(2)].add(n)
			}
			if halves[0].merge(&halves[1]); string(halves[0].over(1)) != want {
				t.Fatalf("%s: got %s, want %s", terms, halves[0].over(1), want)
			}
		}
	}
}
