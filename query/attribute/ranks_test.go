package attribute

import (
	"slices"
	"strconv"
	"testing"

	"gridis/query/value"
)

// cycle gives the numbers from distinct down to 1, again and again.
type cycle struct{ distinct, total int }

func (c cycle) Any(_ *View, test func([]byte) bool) bool {
	for i := range c.total {
		test(strconv.AppendInt(nil, int64(c.distinct-i%c.distinct), 10))
	}
	return false
}

func TestRanksAreBoundedHoweverManyValuesThereAre(t *testing.T) {
	var r Ranks
	for _, c := range []cycle{{MaxRanks + 1, MaxRanks + 1}, {3, 7 * MaxRanks}, {7 * MaxRanks, 7 * MaxRanks}, {MaxRanks, 3 * MaxRanks}} {
		ranks, want := r.From(new(View), c), c.distinct
		if want > MaxRanks {
			want = 2
		}
		if len(ranks) != want || value.NumberOf(ranks[0]) != 1 || slices.ContainsFunc(ranks, value.Many.Contains) != (c.distinct > MaxRanks) {
			t.Errorf("%v gives %d ranks, from %x to %x", c, len(ranks), ranks[0], ranks[len(ranks)-1])
		}
		if cap(r.ranks) > 3*MaxRanks {
			t.Errorf("%v takes room for %d", c, cap(r.ranks))
		}
	}
}
