package attribute

import (
	"bytes"

	"gridis/query/pattern"
	"gridis/store"
	"gridis/store/json"
)

// entryCopy is an entry as it was when Copy was called.
type entryCopy struct {
	key        []byte
	kind       store.Kind
	attributes Map
	tx         *store.Tx  // lends the memory for document
	document   json.Value // Missing until it is needed
}

// ShowCopy is Show for an entry of which only a whole Copy is left. All cannot be used on it.
func (v *View) ShowCopy(tx *store.Tx, p *pattern.Pattern, key []byte, kind store.Kind, attributes Map) bool {
	v.Work += 1 + len(key)/bytesPerStep
	v.pattern, v.copied, v.parsed = p, &entryCopy{key: key, kind: kind, attributes: attributes, tx: tx}, false
	v.shown++
	return p.Match(key, &v.bounds)
}

func (c *entryCopy) get(name []byte) (text []byte, found bool) {
	// A hash's field by that name is not the whole value.
	if bytes.Equal(name, Value) != (c.kind == store.String || c.kind == store.JSON) {
		return nil, false
	}
	for held, text := range c.attributes.All() {
		if bytes.Equal(held, name) {
			return text, true
		}
	}
	return nil, false
}
