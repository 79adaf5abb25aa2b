package pattern

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
)

const escapeAlphabet = "%0123456789ABCDEF"

// mustEscape takes in braces, so that a value cannot make or break its key's hash tag.
func (a *Attribute) mustEscape(b byte) bool {
	return b == '%' || b == ':' || b == '{' || b == '}' || b == a.stop
}

// spell is a value as it stands in a key.
func (a *Attribute) spell(text []byte) (spelt []byte) {
	if a.Type != Escaped || !slices.ContainsFunc(text, a.mustEscape) {
		return text
	}
	for _, b := range text {
		if a.mustEscape(b) {
			spelt = fmt.Appendf(spelt, "%%%02X", b)
		} else {
			spelt = append(spelt, b)
		}
	}
	return spelt
}

// read undoes spell. It gives nil for a malformed escape.
func (a *Attribute) read(spelt []byte) (text []byte) {
	if a.Type != Escaped || !slices.Contains(spelt, '%') {
		return spelt
	}
	for {
		plain, rest, found := bytes.Cut(spelt, []byte("%"))
		text = append(text, plain...)
		if !found {
			return text
		}
		var err error
		if text, err = hex.AppendDecode(text, rest[:min(2, len(rest))]); err != nil || len(rest) < 2 {
			return nil
		}
		spelt = rest[2:]
	}
}
