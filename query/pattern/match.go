package pattern

import (
	"bytes"
	"slices"

	"gridis/resp"
)

// Bounds says where in a key each attribute is.
type Bounds [MaxAttributes]struct{ start, end int32 }

// Text is an attribute of a key that has been matched.
func (p *Pattern) Text(key []byte, b *Bounds, attribute int) []byte {
	return p.Attributes[attribute].read(key[b[attribute].start:b[attribute].end])
}

// Includes reports whether a key is of the family.
func (p *Pattern) Includes(key []byte) bool {
	var b Bounds
	return p.Match(key, &b)
}

// Match is Includes that also finds the attributes. Each star takes as little
// as it can. Only the latest is ever retried, and an attribute's end is never
// sought twice, so the time is at most the product of the lengths.
func (p *Pattern) Match(key []byte, b *Bounds) bool {
	if p.among != nil {
		return slices.ContainsFunc(p.among, func(prefix string) bool { return len(key) >= len(prefix) && string(key[:len(prefix)]) == prefix })
	}
	at, sought := 0, 0
	afterStar, retry := -1, 0
	for i := 0; ; i++ {
		piece := &p.pieces[i]
		if next := at + len(piece.literal); next <= len(key) && string(key[at:next]) == piece.literal {
			at = next
			switch piece.then {
			case end:
				if at == len(key) || i == afterStar && piece.literal == "" {
					return true
				}
			case star:
				afterStar, retry = i+1, at
				continue
			default:
				a, bounds := &p.Attributes[piece.then], &b[piece.then]
				if piece.then >= sought || at > int(bounds.end) {
					bounds.end, sought = int32(at+a.length(key[at:])), max(sought, piece.then+1)
				}
				bounds.start, at = int32(at), int(bounds.end)
				if a.admits(key[bounds.start:at]) {
					continue
				}
			}
		}
		retry++
		if afterStar < 0 || retry > len(key) {
			return false
		}
		i, at = afterStar-1, retry
	}
}

// length is how much of text the attribute would take.
func (a *Attribute) length(text []byte) int {
	if a.Type != Rest {
		for i, b := range text {
			if b == ':' || b == a.stop {
				return i
			}
		}
	}
	return len(text)
}

func (a *Attribute) admits(text []byte) bool {
	if a.Type == Int {
		_, ok := resp.ParseInt(text)
		return ok
	}
	// A value has only one spelling, so that its key can be looked up.
	return len(text) > 0 && (a.Type != Escaped || bytes.Equal(a.spell(a.read(text)), text))
}
