package keyset_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/query/attribute"
)

func TestAnIndexFindsAnEntryWithTooManyValuesToList(t *testing.T) {
	c := connect(t, commandtest.Start(t))
	var many strings.Builder
	for n := range attribute.MaxRanks + 1 {
		fmt.Fprint(&many, n+2, ",")
	}
	c.do("KEYSET.CREATE", "indexed", "{k}:<id>", "INDEX", "a", "INDEX", "b", "COMPOUND", "2", "b", "a")
	for n := range 20 {
		c.do("SET", fmt.Sprint("{k}:", n), fmt.Sprintf(`{"a":%d,"b":%d}`, n%10, n%2))
	}
	compare := func() {
		t.Helper()
		for _, example := range []string{
			`{"a":2}`, `{"a":7}`, `{"a":1}`, `{"a":{"$gt":90000}}`, `{"a":{"$in":[2,7]}}`, `{"a":{"$exists":false}}`,
			`{"a":7,"b":1}`, `{"a":1,"b":1}`, `{"$or":[{"a":7},{"b":1}]}`, `{"$or":[{"b":0},{"a":7}]}`,
		} {
			ask := func(keyset string) []string { return []string{"KEYSET.QBE", keyset, example} }
			want := sorted(c.texts(ask("{k}:<id>")...))
			expectKeys(t, example, sorted(c.texts(ask("indexed")...)), want)
			expectKeys(t, "pages of "+example, sorted(c.pages(ask("indexed"), "3", func() {})), want)
			if n := c.do("KEYSET.COUNT", "indexed", example).N; int(n) != len(want) {
				t.Errorf("%s counts %d, and finds %d", example, n, len(want))
			}
		}
		for _, direction := range []string{"ASC", "DESC"} {
			order := []string{"ALL", "SORTBY", "a", direction, "LIMIT", "30"}
			expectKeys(t, direction, c.texts(slices.Concat([]string{"KEYSET.QBE", "indexed"}, order)...), c.texts(slices.Concat([]string{"KEYSET.QBE", "{k}:<id>"}, order)...))
		}
	}
	items := func() int64 { return field(field(c.do("KEYSET.INFO", "indexed"), "index-status").Items[0], "items").N }

	c.do("SET", "{k}:many", `{"a":[`+many.String()+`2],"b":1}`)
	if got := items(); got != 22 {
		t.Errorf("the index has %d items", got)
	}
	compare()
	c.do("SET", "{k}:many", `{"a":[3,7],"b":0}`)
	compare()
	c.do("DEL", "{k}:many")
	if got := items(); got != 20 {
		t.Errorf("the index is left with %d items", got)
	}
}
