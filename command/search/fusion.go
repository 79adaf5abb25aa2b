package search

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"

	"gridis/command"
	"gridis/query/example"
	"gridis/query/expression"
	"gridis/query/pipeline"
	"gridis/store"
	"gridis/store/vector"
)

// fusion makes one ranking of the first matches of FT.HYBRID's two searches.
type fusion struct {
	window int // how many of each
	// Reciprocal rank fusion adds 1/(constant+rank) for each search. A linear one adds the scores, with weights.
	linear                             bool
	constant, textWeight, vectorWeight float64
	// These name the properties that are to have the scores, unless they are empty.
	textAs, vectorAs, fusedAs string
}

var defaultFusion = fusion{window: 20, constant: 60, textWeight: 0.3, vectorWeight: 0.7}

// readCombine takes what follows COMBINE.
func (f *fusion) readCombine(o *command.Options) {
	f.linear = o.Accept("LINEAR")
	if !f.linear && !o.Accept("RRF") {
		o.Fail(errors.New("COMBINE takes RRF or LINEAR"))
	}
	readClause(o, "COMBINE", f.readOption)
	readScoreAlias(o, &f.fusedAs)
	if f.constant < 0 {
		o.Fail(errors.New("CONSTANT cannot be negative"))
	}
}

func (f *fusion) readOption(o *command.Options) (known bool) {
	switch {
	case o.Accept("WINDOW"):
		f.window = readInt(o, "WINDOW", 1, math.MaxInt32)
	case !f.linear && o.Accept("CONSTANT"):
		f.constant = o.Float()
	case f.linear && o.Accept("ALPHA"):
		f.textWeight = o.Float()
	case f.linear && o.Accept("BETA"):
		f.vectorWeight = o.Float()
	default:
		return readScoreAlias(o, &f.fusedAs)
	}
	return true
}

func (f *fusion) aliases() []string {
	return slices.DeleteFunc([]string{f.textAs, f.vectorAs, f.fusedAs}, func(name string) bool { return name == "" })
}

// candidate is a match of either search or both.
type candidate struct {
	*match
	textScore, vectorScore pipeline.Value // missing if that search has not found it
	fused                  float64
}

// fuse runs both searches, and returns their matches with the best first.
func (f *fusion) fuse(c *command.Call, byText, byVector *request) ([]*candidate, error) {
	const candidateBytes = 128
	near, _, err := byVector.find(c)
	if err != nil {
		return nil, err
	}
	relevant, _, err := byText.find(c)
	if err != nil {
		return nil, err
	}
	var all []*candidate
	known := map[string]*candidate{}
	add := func(m *match, rank int, weight, score float64) *candidate {
		found := known[string(m.Key)]
		if found == nil {
			c.Tx.Borrow(candidateBytes)
			found = &candidate{match: m}
			store.Remember(c.Tx, known, m.Key, found)
			all = append(all, found)
		}
		if f.linear {
			found.fused += float64(weight * score) // the conversion forbids a fused step, which rounds otherwise
		} else {
			found.fused += 1 / (f.constant + float64(rank))
		}
		c.Tx.Work(1)
		return found
	}
	isScored := byText.parsed.HasTerms() || byText.Scorer == example.DocumentScore // as in Redis, tags and numbers add nothing
	for i := range relevant {
		score := 0.0
		if isScored {
			score = relevant[i].Score
		}
		add(&relevant[i], 1+i, f.textWeight, score).textScore = expression.NumberValue(score)
	}
	metric := byVector.distance([]byte(distanceProperty)).Field.Vector.Metric
	for i := range near {
		inputs := byVector.appendInputs(c, nil, &near[i])
		distance, _ := inputs[len(inputs)-1].Number()
		score := closeness(metric, distance)
		add(&near[i], 1+i, f.vectorWeight, score).vectorScore = expression.NumberValue(score)
	}
	slices.SortFunc(all, func(a, b *candidate) int {
		c.Tx.Work(1)
		return cmp.Or(cmp.Compare(b.fused, a.fused), bytes.Compare(a.Key, b.Key))
	})
	return all, nil
}

// closeness turns a distance into a score, which is 1 for the same vector and falls towards 0.
func closeness(metric vector.Metric, distance float64) float64 {
	if metric == vector.L2 {
		return 1 / (1 + distance)
	}
	return 1 - distance/2
}

// setScores fills in those of a candidate's inputs that are scores.
func (f *fusion) setScores(values []pipeline.Value, inputs []pipeline.Input, of *candidate) {
	for i, in := range inputs {
		switch in.Name {
		case "":
		case f.textAs:
			values[i] = of.textScore
		case f.vectorAs:
			values[i] = of.vectorScore
		case f.fusedAs, scoreProperty:
			values[i] = expression.NumberValue(of.fused)
		}
	}
}
