package example

import (
	"math"
	"slices"
	"strconv"

	"gridis/query/attribute"
	"gridis/query/schema"
	"gridis/query/value"
)

// Statistics is what a score needs to know of all a keyset's entries.
type Statistics struct {
	Entries, Length int
	// Holders counts, for each of an example's Terms, the entries that have it.
	Holders []int
}

// Sum adds up those of separate shards.
func Sum(parts []Statistics) Statistics {
	total := parts[0]
	for _, s := range parts[1:] {
		total.Entries, total.Length = total.Entries+s.Entries, total.Length+s.Length
		for i := range min(len(total.Holders), len(s.Holders)) {
			total.Holders[i] += s.Holders[i]
		}
	}
	return total
}

// Terms gives, for each word that the example seeks, its ranks among the values of the schema's Text.
// A suffix or a fuzzy word has none, and so scores as a rare word.
func (e *Example) Terms() []value.Spans {
	all := make([]value.Spans, len(e.terms))
	for i, t := range e.terms {
		if t.test.narrows() {
			all[i] = t.test.spans()
		}
	}
	return all
}

// HasTerms reports whether the example seeks words.
func (e *Example) HasTerms() bool { return len(e.terms) > 0 }

// Scorer is a way to say how well an entry matches. Each has the formula that Redis gives it, except that only words count.
type Scorer uint8

// The scorers.
const (
	BM25 Scorer = iota
	TFIDF
	TFIDFByLength
	DocumentScore
	OldBM25 // ignores the entry's own length
	TanhOfBM25
)

// ScorerNames is indexed by Scorer.
var ScorerNames = []string{"BM25STD", "TFIDF", "TFIDF.DOCNORM", "DOCSCORE", "BM25", "BM25STD.TANH"}

// Score is for an entry that matches.
//
// Products are converted before they are added, because some processors would fuse the two steps and round differently.
func (e *Example) Score(v *attribute.View, sch *schema.Schema, scorer Scorer, s *Statistics) float64 {
	const k1, b, tanhStretch = 1.2, 0.75, 4
	if scorer == TanhOfBM25 {
		return math.Tanh(e.Score(v, sch, BM25, s) / tanhStretch)
	}
	if scorer == DocumentScore || len(s.Holders) != len(e.terms) || !e.HasTerms() && (scorer == BM25 || scorer == OldBM25) {
		return sch.ScoreOf(v)
	}
	words, entries, sum := sch.Text.In(v), float64(s.Entries), 0.0
	saturation := float64(k1 * (1 - b + b*float64(words.Length)*max(entries, 1)/float64(max(s.Length, 1))))
	oldSaturation := float64(float64(float32(k1)) * (1 + float64(s.Length)/max(entries, 1)) / 2) // Redis's constant has 32 bits
	eachTerm(e.root, v, 1, func(t *term, weight float64) {
		frequency, holders := t.frequency(v), float64(max(min(s.Holders[t.place], s.Entries), 1))
		switch rarity := math.Logb(1 + (entries+1)/holders); scorer {
		case BM25:
			sum += weight * math.Log(1+(entries-holders+0.5)/(holders+0.5)) * frequency * (k1 + 1) / (frequency + saturation)
		case OldBM25:
			sum += weight * rarity * frequency / (frequency + oldSaturation)
		default:
			sum += float64(weight * frequency * rarity)
		}
	})
	if !e.HasTerms() {
		sum = 1
	}
	switch scorer {
	case TFIDF:
		sum /= float64(max(words.TopFrequency(), 1) * e.spread(v))
	case TFIDFByLength:
		sum /= float64(max(words.Length, 1) * e.spread(v))
	case OldBM25:
		sum /= float64(e.spread(v))
	case BM25, DocumentScore, TanhOfBM25:
	}
	return sum * sch.ScoreOf(v)
}

func (t *term) frequency(v *attribute.View) (frequency float64) {
	for token := range t.uses(v) {
		frequency += float64(t.text.Fields[token.Field].Frequency(t.ofStem))
	}
	return frequency
}

// spread is at least 1, and grows with the gaps between the query's parts, which it takes two at a time.
func (e *Example) spread(v *attribute.View) int {
	var parts []condition
	switch root := e.root.(type) {
	case both:
		parts = root
	case *phrase:
		parts = root.both
	case either:
		parts = root
	}
	squares := 0.0
	for pair := range slices.Chunk(positionsOf(parts, v), 2) {
		if len(pair) == 2 {
			squares += math.Pow(float64(leastGap(pair[0], pair[1])), 2)
		}
	}
	return max(int(math.Sqrt(squares)), 1)
}

func leastGap(a, b []int32) int32 {
	least := int32(math.MaxInt32)
	for len(a) > 0 && len(b) > 0 {
		if a[0] > b[0] {
			a, b = b, a
		}
		least, a = min(least, b[0]-a[0]), a[1:]
	}
	return least
}

// Measure is a reading with one number, or none.
type Measure func(*attribute.View) (n float64, found bool)

// Any implements attribute.Reading.
func (m Measure) Any(v *attribute.View, test func(text []byte) bool) bool {
	n, found := m(v)
	return found && test(schema.Number(strconv.AppendFloat(nil, n, 'g', -1, 64)))
}
