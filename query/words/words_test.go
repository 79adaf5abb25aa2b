package words

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTextIsSplitAtPunctuationThatIsNotEscaped(t *testing.T) {
	for text, want := range map[string][]string{
		"  Hello, wide-World!\r\nnext\tline ": {"hello", "wide", "world", "next", "line"},
		`snake_case a\-b c\ d e\\f g\h \`:     {"snake_case", "a-b", "c d", `e\f`, "gh"},
		"ÉCOLE İstanbul \xffAB":               {"école", "istanbul", "\xffab"},
		"...":                                 nil,
	} {
		var got []string
		for word, rest := AppendNext(nil, []byte(text)); len(word) > 0; word, rest = AppendNext(nil, rest) {
			got = append(got, string(word))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q has the words %q, not %q", text, got, want)
		}
	}
}

func randomWord(r *rand.Rand, alphabet []rune, length int) []rune {
	word := make([]rune, length)
	for i := range word {
		word[i] = alphabet[r.IntN(len(alphabet))]
	}
	return word
}

func TestWithinAgreesWithTheTableOfEdits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		a, b := randomWord(r, []rune("abé"), r.IntN(6)), randomWord(r, []rune("abé"), r.IntN(6))
		row := make([]int, len(b)+1)
		for j := range row {
			row[j] = j
		}
		for i := range a {
			above := slices.Clone(row)
			row[0] = i + 1
			for j := range b {
				row[j+1] = min(above[j+1], row[j], above[j]) + 1
				if a[i] == b[j] {
					row[j+1] = above[j]
				}
			}
		}
		if edits := r.IntN(4); Within([]byte(string(a)), []byte(string(b)), edits) != (row[len(b)] <= edits) {
			t.Fatalf("%q and %q are %d edits apart, and Within is wrong about %d", string(a), string(b), row[len(b)], edits)
		}
	}
}

// A search skips the words that start with another letter than the stem that it seeks.
func TestStemsKeepTheirInitials(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, l := range Languages {
		for i := 0; i < 3000 && l.KeepsInitials(); i++ {
			word := string(randomWord(r, []rune("aeiouyjqlsdmnrgtz"), 4+r.IntN(5)))
			if stem := l.Stem([]byte(word)); stem != "" && stem[0] != word[0] {
				t.Fatalf("in %s, %q has the stem %q", l.Name, word, stem)
			}
		}
	}
}
