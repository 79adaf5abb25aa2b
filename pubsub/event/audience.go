package event

import "gridis/store/codec"

// Viewer is someone who asks for events. Any goroutine may call its methods.
type Viewer interface {
	MayRead(key []byte) bool
	MayReadAll() bool
}

// Audience says who may see an event: those who may read the keys that it concerns.
type Audience struct {
	Keys [][]byte
	// AnyKey means that it may also tell of keys that are not listed.
	AnyKey bool
}

// Admits reports whether v is in the audience.
func (a Audience) Admits(v Viewer) bool {
	for _, key := range a.Keys {
		if !v.MayRead(key) {
			return false
		}
	}
	return !a.AnyKey || v.MayReadAll()
}

// Append adds the audience to a record.
func (a Audience) Append(r codec.Record) codec.Record { return r.List(a.Keys).Bool(a.AnyKey) }

// ReadAudience takes what Append added.
func ReadAudience(r *codec.Reader) Audience { return Audience{Keys: r.List(), AnyKey: r.Bool()} }
