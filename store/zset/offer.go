package zset

import "math"

// Rule says how Offer treats an element. The zero Rule just puts it.
type Rule struct {
	OnlyNew, OnlyExisting bool
	OnlyHigher, OnlyLower bool // than the member's present score, if it has one
	Increment             bool // the score is added to the present one
	Batch                 int  // how many elements the command offers, if more than one
}

// Outcome is what became of an offered element.
type Outcome uint8

// The outcomes.
const (
	Refused    Outcome = iota // by the rule
	NotANumber                // refused, as the sum of opposite infinities
	Unchanged
	Updated
	Added
)

// Offer puts an element if the rule allows, and unless it is refused returns the member's score.
func (z *SortedSet) Offer(e Element, rule Rule) (float64, Outcome) {
	present, found := z.Score(e.Member)
	switch {
	case found && rule.OnlyNew, !found && rule.OnlyExisting:
		return 0, Refused
	case !found:
		z.putOffered(e, rule, true)
		return e.Score, Added
	case rule.Increment:
		e.Score += present
	}
	switch {
	case math.IsNaN(e.Score):
		return 0, NotANumber
	case rule.OnlyHigher && e.Score <= present, rule.OnlyLower && e.Score >= present:
		return 0, Refused
	case e.Score == present:
		return e.Score, Unchanged
	}
	z.putOffered(e, rule, false)
	return e.Score, Updated
}

// putOffered stores negative zero as Redis does: with its sign in a large set, and without it in a packed one.
// That is decided before the change is recorded, so that a replay gives the same score however it packs the set.
func (z *SortedSet) putOffered(e Element, rule Rule, isNew bool) {
	if isNegativeZero(e.Score) && z.large() == nil && z.packs(rule.Batch, nil) && (!isNew || z.packs(z.Len()+1, e.Member)) {
		e.Score = 0
	}
	z.Put(e)
}
