package batch

import (
	"math"
	"testing"

	"gridis/store"
)

func TestAChangeHasRoomForEveryKind(t *testing.T) {
	for kind := range math.MaxUint8 + 1 {
		want := store.Change{Op: store.OpDelete, Kind: store.Kind(kind), DB: 3, Key: []byte("k"), N: 7}
		encoded := Append(nil, 0, []store.Change{want})
		var got store.Change
		r := Read(encoded)
		r.NextTransaction()
		r.NextChange(&got) // it reads even a kind that it then refuses
		if got.Kind != want.Kind || got.DB != want.DB || string(got.Key) != "k" || got.N != want.N {
			t.Errorf("%v came back as %v", want, got)
		}
		if _, _, err := respell(encoded); (err == nil) != (want.Kind <= store.LastKind) {
			t.Errorf("kind %d: %v", kind, err)
		}
	}
}
