package keyset_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/pattern"
	"gridis/store"
)

func parseAll(t *testing.T, count int, text func(i int) string) (examples []*example.Example) {
	for i := range count {
		e, err := example.Parse([]byte(text(i)), example.Rules{MaxBytes: 1 << 20, MaxDepth: 32})
		if err != nil {
			t.Fatal(err)
		}
		examples = append(examples, e)
	}
	return examples
}

func show(t *testing.T, key string, kind store.Kind, attributes attribute.Map) *attribute.View {
	p, err := pattern.Parse(modelPattern)
	if err != nil {
		t.Fatal(err)
	}
	v := new(attribute.View)
	v.ShowCopy(nil, p, []byte(key), kind, attributes)
	return v
}

func TestASetOfExamplesFindsWhatTestingEachDoes(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 1))}
	examples := parseAll(t, 500, func(int) string { return encode(g.example(0)) })
	set, matches := example.NewSet(examples), 0
	for i := range 400 {
		key := fmt.Sprintf("e:%s:%d", pick(g, "a", "b", "1"), g.IntN(12))
		v := show(t, key, store.String, attribute.Map{}.Add(attribute.Value, []byte(g.document())))
		if i%2 == 0 {
			v = show(t, key, store.Hash, attribute.Map{}.Add([]byte("a"), []byte(g.text())).Add([]byte(pick(g, "b", "o.x")), []byte(g.text())))
		}
		var want []int
		for place, e := range examples {
			if e.Matches(v) {
				want = append(want, place)
			}
		}
		if got := set.Matching(v); !slices.Equal(got, want) {
			t.Fatalf("entry %d matches %v, want %v", i, got, want)
		}
		matches += len(want)
	}
	if matches == 0 {
		t.Error("nothing matched")
	}
}

func TestAWriteIsNotTestedAgainstQueriesForOtherValues(t *testing.T) {
	set := example.NewSet(parseAll(t, 10_000, func(i int) string { return fmt.Sprintf(`{"status":"open","customer":%d}`, i) }))
	v := show(t, "e:a:1", store.String, attribute.Map{}.Add(attribute.Value, []byte(`{"status":"open","customer":7.0}`)))
	if got := set.Matching(v); !slices.Equal(got, []int{7}) || v.Work > 100 {
		t.Errorf("it matches %v, after %d steps", got, v.Work)
	}
}
