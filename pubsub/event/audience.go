package event

import (
	"regexp"
	"slices"

	"gridis/store/codec"
)

// Viewer is someone who asks for events.
type Viewer interface {
	User() string
	MayRead(key []byte) bool
	MayReadAll() bool
}

// Audience says who may see an event: those who may read the keys that it concerns.
type Audience struct {
	Keys [][]byte
	// AnyKey means that it may also tell of keys that are not listed.
	AnyKey bool
	// PrivateOutcome means that only its result or error may tell of such keys.
	// That part is for the user Owner, and for those who may read every key.
	PrivateOutcome bool
	Owner          string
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

// HidesOutcome reports whether v, though admitted, gets the event WithoutOutcome.
func (a Audience) HidesOutcome(v Viewer) bool {
	return a.PrivateOutcome && v.User() != a.Owner && !v.MayReadAll()
}

// Equal reports whether two audiences are the same.
func (a Audience) Equal(other Audience) bool { return slices.Equal(a.Append(nil), other.Append(nil)) }

// outcomeStart cannot match inside a string, where quotes are escaped.
var outcomeStart = regexp.MustCompile(`,"(result|error)":`)

// WithoutOutcome returns an event without the result or error that ends it, if it has one.
func WithoutOutcome(event JSON) JSON {
	at := outcomeStart.FindIndex(event)
	if at == nil {
		return event
	}
	return slices.Clip(event[:at[0]]).Member("withheld").Raw("true}")
}

// How far an event reaches beyond its listed keys. The values are stored.
const (
	reachUnknown = iota // format version 1 did not mark private outcomes
	reachAnyKey
	reachListed
	reachInOutcome
)

// Append adds the audience to a record.
func (a Audience) Append(r codec.Record) codec.Record {
	r = r.List(a.Keys)
	switch {
	case a.AnyKey:
		return r.Int(reachAnyKey)
	case a.PrivateOutcome:
		return r.Int(reachInOutcome).Text(a.Owner)
	}
	return r.Int(reachListed)
}

// ReadAudience takes what Append added.
func ReadAudience(r *codec.Reader) Audience {
	a := Audience{Keys: r.List()}
	switch r.Int() {
	case reachUnknown:
		a.PrivateOutcome = true
	case reachAnyKey:
		a.AnyKey = true
	case reachInOutcome:
		a.PrivateOutcome, a.Owner = true, r.Text()
	}
	return a
}
