package example

import (
	"math"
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

// Score is how well an entry that matches does so, by Okapi BM25 with the constants that Redis uses. Only words count.
//
// Products are converted before they are added, because some processors would fuse the two steps and round differently.
func (e *Example) Score(v *attribute.View, sch *schema.Schema, s *Statistics) float64 {
	const k1, b = 1.2, 0.75
	if !e.HasTerms() || len(s.Holders) != len(e.terms) {
		return sch.ScoreOf(v)
	}
	averageLength := float64(max(s.Length, 1)) / float64(max(s.Entries, 1))
	saturation, sum := float64(k1*(1-b+b*float64(sch.Text.In(v).Length)/averageLength)), 0.0
	eachTerm(e.root, v, 1, func(t *term, weight float64) {
		frequency := 0.0
		for token := range t.uses(v) {
			frequency += float64(t.text.Fields[token.Field].Frequency(t.ofStem))
		}
		if frequency > 0 {
			holders := float64(min(max(s.Holders[t.place], 1), s.Entries))
			rarity := math.Log(1 + (float64(s.Entries)-holders+0.5)/(holders+0.5))
			sum += weight * rarity * frequency * (k1 + 1) / (frequency + saturation)
		}
	})
	return sum * sch.ScoreOf(v)
}

// Measure is a reading with one number, or none.
type Measure func(*attribute.View) (n float64, found bool)

// Any implements attribute.Reading.
func (m Measure) Any(v *attribute.View, test func(text []byte) bool) bool {
	n, found := m(v)
	return found && test(schema.Number(strconv.AppendFloat(nil, n, 'g', -1, 64)))
}
