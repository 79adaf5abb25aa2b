package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gridis/query/attribute"
	"gridis/query/expression"
	"gridis/store"
)

// Rule says which keys are the documents of a search index.
type Rule struct {
	Kind     store.Kind
	Prefixes [][]byte
	Filter   []byte
	// Score is that of a document that has none in ScoreSource.
	Score                      float64
	ScoreSource, PayloadSource *Source
	// Flags are options that spare Redis memory that Gridis does not spend. They are only reported.
	Flags []string

	filter   *expression.Expression
	operands []*Field // for each name in the filter
}

var ruleFlags = []string{"NOFREQS", "NOFIELDS", "NOOFFSETS", "NOHL", "MAXTEXTFIELDS"}

func (rule *Rule) readOption(r *reader, text *Text) {
	r.refuse("TEMPORARY", "SKIPINITIALSCAN")
	switch flag := r.choice(ruleFlags); {
	case flag >= 0:
		rule.Flags = append(rule.Flags, ruleFlags[flag])
	case r.accept("ON"):
		rule.Kind = []store.Kind{store.Hash, store.JSON}[r.oneOf([]string{"HASH", "JSON"})]
	case r.accept("PREFIX"):
		rule.Prefixes = r.list()
	case r.accept("FILTER"):
		rule.Filter = r.next()
	case r.accept("SCORE"):
		rule.Score = r.number(0, 1)
	case r.accept("SCORE_FIELD"):
		rule.ScoreSource = &Source{Identifier: r.next()}
	case r.accept("PAYLOAD_FIELD"):
		rule.PayloadSource = &Source{Identifier: r.next()}
	case r.accept("LANGUAGE_FIELD"):
		text.LanguageSource = &Source{Identifier: r.next()}
	case r.accept("INDEXALL"):
		r.oneOf([]string{"ENABLE", "DISABLE"})
	default:
		r.unknown()
	}
}

// bind finishes a rule, which may be nil, once its kind and its fields are known.
func (rule *Rule) bind(s *Schema) (err error) {
	if rule == nil {
		return nil
	}
	for _, source := range []*Source{rule.ScoreSource, rule.PayloadSource, s.Text.LanguageSource} {
		if source != nil && err == nil {
			*source, err = NewSource(source.Identifier, rule.Kind)
		}
	}
	if rule.Filter == nil || err != nil {
		return err
	}
	if rule.filter, err = expression.Parse(string(rule.Filter)); err != nil {
		return fmt.Errorf("in the FILTER: %w", err)
	}
	for _, name := range rule.filter.Names() {
		f, failure := s.Property([]byte(name))
		rule.operands, err = append(rule.operands, f), errors.Join(err, failure)
	}
	return err
}

// Property is what a search command means by a name: a field, the key as __key, or else whatever is at that identifier, as text.
func (s *Schema) Property(name []byte) (*Field, error) {
	if f := s.Field(name); f != nil {
		return f, nil
	}
	if string(name) == "__key" {
		return &Field{Name: name, Source: Source{Identifier: attribute.Key}, Flags: Unnormalized}, nil
	}
	source, err := NewSource(name, s.Kind())
	return &Field{Name: name, Source: source, Flags: Unnormalized}, err
}

// Verdict is what a Rule makes of an entry.
type Verdict uint8

// The verdicts.
const (
	Member Verdict = iota
	Outsider
	Failed // it would be a member, but that some value is not of its field's type
)

// Judge takes an entry whose key has one of the prefixes. With no schema or no rule, all are members.
func (s *Schema) Judge(v *attribute.View) Verdict {
	switch {
	case s.Kind() == store.None:
		return Member
	case v.Kind() != s.Rule.Kind || !s.Rule.passesFilter(v):
		return Outsider
	case slices.ContainsFunc(s.Fields, func(f *Field) bool { return !f.Has(NoIndex) && !f.fits(v) }):
		return Failed
	}
	return Member
}

func (rule *Rule) passesFilter(v *attribute.View) bool {
	if rule.filter == nil {
		return true
	}
	row := make([]expression.Value, len(rule.operands))
	for i, f := range rule.operands {
		if text, found := f.Source.First(v); found {
			row[i] = expression.TextValue(string(text))
		}
		if n, isNumber := row[i].Number(); isNumber && f.Type == TypeNumeric {
			row[i] = expression.NumberValue(n)
		}
	}
	v.Work += len(rule.Filter) / 8
	return rule.filter.Admits(row)
}

// ScoreOf is what an entry's relevance is multiplied by.
func (s *Schema) ScoreOf(v *attribute.View) float64 {
	if s.Rule == nil {
		return 1
	}
	if s.Rule.ScoreSource != nil {
		text, _ := s.Rule.ScoreSource.First(v)
		if score, err := strconv.ParseFloat(string(Number(text)), 64); err == nil {
			return score
		}
	}
	return s.Rule.Score
}
