package pattern

import (
	"fmt"
	"slices"
	"strings"
)

// Build makes the key whose attributes are texts, in the pattern's order. A nil text is an absent one.
func (p *Pattern) Build(texts [][]byte) (key []byte, err error) {
	if p.HasStar() {
		return nil, fmt.Errorf("a key cannot be built from '%.128s', because its * names nothing", p.source)
	}
	for i := range p.Attributes {
		text := p.Attributes[i].spell(texts[i])
		if err := p.Attributes[i].check(text); err != nil {
			return nil, err
		}
		key = append(append(key, p.pieces[i].literal...), text...)
	}
	return append(key, p.pieces[len(texts)].literal...), nil
}

func (a *Attribute) check(text []byte) error {
	switch length := a.length(text); {
	case text == nil:
		return fmt.Errorf("the key needs the attribute '%s'", a.Name)
	case len(text) == 0:
		return fmt.Errorf("the attribute '%s' is part of the key, so it cannot be empty", a.Name)
	case length < len(text):
		return fmt.Errorf("the attribute '%s' is part of the key, so '%.64s' cannot contain '%s'", a.Name, text, text[length:length+1])
	case !a.admits(text):
		return fmt.Errorf("the attribute '%s' must be a 64-bit integer with no leading zeros, not '%.64s'", a.Name, text)
	}
	return nil
}

// Expand lists what a key can start with, given the texts that each attribute
// can have. It stops at a star, at an attribute whose choices are not known, or
// before the list passes maxBytes. If it never stops, the list is of whole keys.
func (p *Pattern) Expand(choices func(*Attribute) (texts [][]byte, known bool), maxBytes int) (starts [][]byte, whole bool) {
	starts = [][]byte{[]byte(p.pieces[0].literal)}
	for i, piece := range p.pieces[:len(p.pieces)-1] {
		if piece.then == star {
			return starts, false
		}
		texts, known := choices(&p.Attributes[piece.then])
		if !known {
			return starts, false
		}
		var longer [][]byte
		room := maxBytes
		for _, start := range starts {
			for _, text := range texts {
				longer = append(longer, slices.Concat(start, p.Attributes[piece.then].spell(text), []byte(p.pieces[i+1].literal)))
				room -= len(longer[len(longer)-1])
				if room < 0 {
					return starts, false
				}
			}
		}
		starts = longer
	}
	return starts, true
}

// MayHoldKeyOf reports whether the attribute could be a whole key of p. It goes by p's literal text, which every such key has.
func (a *Attribute) MayHoldKeyOf(p *Pattern) bool {
	return a.Type == Escaped || !slices.ContainsFunc(p.pieces, func(piece piece) bool {
		return a.length([]byte(piece.literal)) < len(piece.literal) || a.Type == Int && strings.Trim(piece.literal, "-0123456789") != ""
	})
}
