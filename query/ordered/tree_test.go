package ordered_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gridis/query/ordered"
	"gridis/query/value"
	"gridis/store/alloc"
)

func TestATreeIsASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() []byte {
		n := random.IntN(3000)
		return fmt.Append(nil, n, strings.Repeat("x", []int{n % 40, 600, 3000}[max(n%50-47, 0)]))
	}
	var account alloc.Usage
	var model [][]byte
	tree := ordered.New(&account)
	for step := range 60_000 {
		item := draw()
		at, present := slices.BinarySearchFunc(model, item, bytes.Compare)
		// The tree grows and shrinks in turn.
		if inserts := random.IntN(10) < []int{8, 0}[step/15_000%2]; inserts && tree.Insert(item) == present || !inserts && tree.Remove(item) != present {
			t.Fatalf("step %d: the tree is wrong about having %.10s", step, item)
		} else if inserts && !present {
			model = slices.Insert(model, at, item)
		} else if !inserts && present {
			model = slices.Delete(model, at, at+1)
		}
		if step%50 > 0 {
			continue
		}
		span := value.Span{Low: draw(), High: draw()}
		want := slices.DeleteFunc(slices.Clone(model), func(item []byte) bool { return !span.Contains(item) })
		lowest := slices.EqualFunc(tree.Lowest(make([][]byte, 70), span), want[:min(len(want), 70)], bytes.Equal)
		slices.Reverse(want)
		if !lowest || !slices.EqualFunc(tree.Highest(make([][]byte, 70), span), want[:min(len(want), 70)], bytes.Equal) {
			t.Fatalf("step %d: wrong items from %.10s to %.10s", step, span.Low, span.High)
		}
		if got := tree.Estimate(span, len(model)); tree.Len() != len(model) || got < len(want)/4 || got > 4*len(want) {
			t.Fatalf("step %d: %d of %d items are estimated as %d of %d", step, len(want), len(model), got, tree.Len())
		}
	}
	tree.Release()
	if account.Used != 0 || account.Held != 0 {
		t.Errorf("the account is left with %+v", account)
	}
}

func TestMemoryFollowsTheItems(t *testing.T) {
	const items = 100_000
	var account alloc.Usage
	tree := ordered.New(&account)
	defer tree.Release()
	item := func(i int) []byte { return fmt.Appendf(nil, "%020d", i) }
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(items) {
		tree.Insert(item(i))
	}
	full := account.Held
	for i := items - 1; i >= 0; i-- {
		if i%20 > 0 {
			tree.Remove(item(i))
		}
	}
	for tree.CompactSome() {
	}
	if full > 40*items || account.Held > full/5 {
		t.Errorf("the tree held %d bytes, and holds %d for a twentieth of the items", full, account.Held)
	}
	for i, got := range tree.Lowest(make([][]byte, items), value.Span{High: []byte("1")})[:items/20] {
		if !bytes.Equal(got, item(20*i)) {
			t.Fatalf("item %d is %s", i, got)
		}
	}
}
