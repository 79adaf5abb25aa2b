package glob

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, test := range []struct {
		pattern, text string
		want          bool
	}{
		{"", "", true}, {"*", "", true}, {"?", "", false},
		{"a*c", "abcbc", true}, {"a*c", "abcb", false}, {"a?c", "a\x00c", true},
		{"[a-c]", "b", true}, {"[c-a]", "b", true}, {"[^a-c]", "b", false}, {`[\]]`, "]", true}, {"[ab", "b", true},
		{`\*`, "*", true}, {`\*`, "a", false}, {`a\`, `a\`, true},
		{strings.Repeat("a*", 50) + "b", strings.Repeat("a", 5000), false},
	} {
		if got := Match(test.pattern, test.text); got != test.want {
			t.Errorf("Match(%.20q, %.20q) = %v", test.pattern, test.text, got)
		}
	}
}
