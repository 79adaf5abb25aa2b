package pipeline

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gridis/query/expression"
)

// What each step yields is tested through FT.AGGREGATE, by the transcripts of command/catalog.

// meter is a Host whose client leaves after some work, unless that is 0.
type meter struct{ borrowed, steps, leavesAfter int }

func (m *meter) Borrow(bytes int) { m.borrowed += bytes }
func (m *meter) Work(steps int)   { m.steps += steps }
func (m *meter) Abandoned() bool  { return m.leavesAfter > 0 && m.steps > m.leavesAfter }

func compile(t *testing.T, steps ...Step) *Plan {
	t.Helper()
	field := func(name string) (exists, sortable bool) {
		return name == "plain" || name == "sorted", name == "sorted"
	}
	p, err := Compile(steps, Documents{Given: []string{"id", "n"}, Field: field, AreHashes: true})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// numbered makes documents with an id, from 0, and an n.
func numbered(count int, n func(id int) Value) iter.Seq[[]Value] {
	return func(yield func([]Value) bool) {
		for id := 0; id < count && yield([]Value{number(id), n(id)}); id++ {
		}
	}
}

func number(n int) Value { return expression.NumberValue(float64(n)) }

func parse(t *testing.T, source string) *expression.Expression {
	t.Helper()
	e, err := expression.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func reducing(t *testing.T, name string, args ...string) *Group {
	t.Helper()
	r, err := NewReducer(name, args)
	if err != nil {
		t.Fatal(err)
	}
	return &Group{Reducers: []Reducer{r}}
}

func TestAPlanAsksOnlyForWhatItNeeds(t *testing.T) {
	page := &Arrange{Offset: 2, Count: 3}
	for _, c := range []struct {
		steps  []Step
		inputs []Input
		needs  int
	}{
		{[]Step{&Apply{parse(t, "@sorted + @n"), "x"}, page}, []Input{{Sorted, "sorted"}}, 5},
		{[]Step{&Filter{parse(t, "@n")}, page}, nil, -1},
		{[]Step{&Arrange{Keys: []SortKey{{Property: "plain"}}, Count: 1}}, []Input{{Stored, "plain"}}, -1},
		{[]Step{page, reducing(t, "SUM", "@plain"), &Arrange{Count: 1}}, []Input{{Stored, "plain"}}, 5},
		{[]Step{&Load{Fields: []Alias{{"n", "n"}, {"sorted", "sorted"}}}, &Filter{parse(t, "@sorted")}}, []Input{{Stored, "sorted"}}, -1},
		{[]Step{&Load{Fields: []Alias{{"$.a", "a"}}}}, []Input{{Shown, "$.a"}}, -1},
		{[]Step{&Load{Everything: true}, &Filter{parse(t, "@other")}}, []Input{{Everything, ""}, {Stored, "other"}}, -1},
	} {
		if p := compile(t, c.steps...); !slices.Equal(p.Inputs[2:], c.inputs) || p.Needs != c.needs {
			t.Errorf("got %v of %d documents, want %v of %d", p.Inputs[2:], p.Needs, c.inputs, c.needs)
		}
	}
}

func TestAPageIsThatOfAStableSortOfAllRows(t *testing.T) {
	const missing = 0
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		ns, ids := make([]int, r.IntN(500)), []int{}
		for id := range ns {
			ns[id], ids = r.IntN(20), append(ids, id)
		}
		a := &Arrange{Keys: []SortKey{{"n", r.IntN(2) == 0}}, Offset: r.IntN(40), Count: r.IntN(40)}
		rank := func(id int) int {
			switch {
			case ns[id] == missing:
				return 100
			case a.Keys[0].Descending:
				return -ns[id]
			}
			return ns[id]
		}
		slices.SortStableFunc(ids, func(x, y int) int { return cmp.Compare(rank(x), rank(y)) })
		want := ids[min(a.Offset, len(ids)):min(a.Offset+a.Count, len(ids))]

		result, err := compile(t, a).Run(&meter{}, numbered(len(ns), func(id int) Value {
			if ns[id] == missing {
				return Value{}
			}
			return number(ns[id])
		}), len(ns), 1000)
		same := slices.EqualFunc(result.Rows, want, func(row Row, id int) bool { return row[0].Value == number(id) })
		if err != nil || !same {
			t.Fatalf("%+v gave %v, %v; want %v", a, result.Rows, err, want)
		}
	}
}

func TestARunBorrowsForWhatItKeepsAndNoMore(t *testing.T) {
	const count, textBytes = 2000, 1000
	text := func(id int) Value { return expression.TextValue(number(id).String() + strings.Repeat("x", textBytes)) }
	byN := []SortKey{{Property: "n", Descending: true}}
	for name, c := range map[string]struct {
		step     Step
		keepsAll bool
	}{
		"rows":           {&Load{}, true},
		"a whole sort":   {&Arrange{Keys: byN, Offset: count - 1, Count: 1}, true},
		"groups":         {&Group{By: []string{"n"}}, true},
		"COUNT_DISTINCT": {reducing(t, "COUNT_DISTINCT", "n"), true},
		"TOLIST":         {reducing(t, "TOLIST", "n"), true},
		"a short sort":   {&Arrange{Keys: byN, Count: 5}, false},
		"FIRST_VALUE":    {reducing(t, "FIRST_VALUE", "n", "BY", "id", "DESC"), false},
		"RANDOM_SAMPLE":  {reducing(t, "RANDOM_SAMPLE", "n", "5"), false},
	} {
		var m meter
		_, err := compile(t, c.step).Run(&m, numbered(count, text), count, count)
		if all := count * textBytes; err != nil || c.keepsAll && m.borrowed < all || !c.keepsAll && m.borrowed > all/10 {
			t.Errorf("%s borrowed %d for %d bytes: %v", name, m.borrowed, all, err)
		}
	}
}

func TestARunStopsOnceItsClientHasGone(t *testing.T) {
	m := meter{leavesAfter: 100_000}
	_, err := compile(t, reducing(t, "COUNT")).Run(&m, numbered(1<<30, number), 0, 10)
	if err != ErrAbandoned || m.steps > 2*m.leavesAfter {
		t.Errorf("%v after %d steps", err, m.steps)
	}
}

func TestListsCannotMultiplyARowWithoutLimit(t *testing.T) {
	list := parse(t, `split("`+strings.Repeat("same,", 1000)+`")`)
	p := compile(t, &Apply{list, "a"}, &Apply{list, "b"}, &Apply{list, "c"}, &Group{By: []string{"a", "b", "c"}})
	if _, err := p.Run(&meter{}, numbered(1, number), 1, 100); err == nil || !strings.Contains(err.Error(), "more than 100 groups") {
		t.Error(err)
	}
}
