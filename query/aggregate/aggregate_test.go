package aggregate

import (
	"strconv"
	"strings"
	"testing"

	"gridis/query/attribute"
	"gridis/query/pattern"
	"gridis/store"
)

func TestAnEntryInManyGroupsCostsWorkInProportionToItsSize(t *testing.T) {
	const size = 1000
	groups := make([]string, size)
	for i := range groups {
		groups[i] = strconv.Itoa(i)
	}
	text := `{"g":[` + strings.Join(groups, ",") + `],"n":[` + strings.Repeat("1,", size-1) + `2]}`
	p, err := pattern.Parse("*")
	if err != nil {
		t.Fatal(err)
	}
	var v attribute.View
	v.ShowCopy(nil, p, []byte("k"), store.String, attribute.Map{}.Add(attribute.Value, []byte(text)))

	n := []byte("n")
	table := NewTable(Request{GroupBy: [][]byte{[]byte("g")}, Columns: []Column{{Sum, n}, {Max, n}, {Distinct, n}}, Limit: 2 * size})
	table.Add(&v)
	table.Add(&v)
	if err := table.Err(); err != nil || len(table.Groups()) != size || v.Work > 100*size {
		t.Fatalf("%d groups took %d steps, with error %v", len(table.Groups()), v.Work, err)
	}
	for _, g := range table.Groups() {
		if c := g.Cells; string(c[0].Sum()) != "2002" || string(c[1].Extreme) != "2" || len(c[2].Distinct()) != 2 {
			t.Fatalf("group %s has %s, %s and %q", g.Text, c[0].Sum(), c[1].Extreme, c[2].Distinct())
		}
	}
}
