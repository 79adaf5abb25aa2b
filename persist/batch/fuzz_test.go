package batch

import (
	"fmt"
	"slices"
	"testing"

	"gridis/store"
)

// respell describes a batch's changes, and writes them again.
func respell(batch []byte) (described []string, again []byte, err error) {
	var w Writer
	r := Read(batch)
	for tenant, more := r.NextTransaction(); more; tenant, more = r.NextTransaction() {
		w.Begin(tenant)
		for c := (store.Change{}); r.NextChange(&c); w.Add(&c) {
			described = append(described, fmt.Sprint(tenant, c))
		}
		w.End()
	}
	return described, w.Bytes, r.Err()
}

func FuzzRead(f *testing.F) {
	f.Add(Append(Append(nil, 300, []store.Change{
		{Op: store.OpPut, Kind: store.String, Key: []byte("k"), Value: []byte("v")},
		{Op: store.OpDeadline, Key: []byte("k"), N: -1 << 63},
		{Op: store.OpElement, Kind: store.Hash, DB: 9, Field: []byte("f")},
	}), 0, []store.Change{{Op: store.OpFlush}}))
	f.Fuzz(func(t *testing.T, batch []byte) {
		want, again, _ := respell(batch)
		if got, _, err := respell(again); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%v came back as %v: %v", want, got, err)
		}
	})
}
