// Package attribute reads an entry's attributes: those of its key, and then the
// fields of its hash or the paths of its JSON document or JSON string.
package attribute

import (
	"bytes"
	"iter"

	"github.com/tidwall/gjson"

	"gridis/query/pattern"
	"gridis/store"
	"gridis/store/hash"
)

// The attributes that stand for a whole key, and for a whole string or document.
var (
	Key   = []byte("$key")
	Value = []byte("$value")
)

// View shows one entry after another. The entry must not change while it is
// shown, and each text is good only until the next is read.
type View struct {
	// Work grows by one for about each attribute read. Whoever paces the reading resets it.
	Work int
	// Memo is for a Reading to keep what it has worked out. Shown tells it whether that is still of the same entry.
	Memo interface{ IsMemo() }

	shown   uint64
	pattern *pattern.Pattern
	entry   hash.Hash  // of any kind
	copied  *entryCopy // shown instead, if not nil
	bounds  pattern.Bounds
	parsed  bool
	object  string
	printed []byte // of a document
	text    []byte
}

// Reading derives values from an entry, such as its words, and stands in for an attribute.
type Reading interface {
	// Any reports whether test holds for some value.
	Any(v *View, test func(text []byte) bool) bool
}

// Named is the Reading of a plain attribute.
type Named []byte

// Any implements Reading.
func (name Named) Any(v *View, test func(text []byte) bool) bool { return v.Any(Scope{}, name, test) }

// Shown counts the entries that the view has shown.
func (v *View) Shown() uint64 { return v.shown }

// Kind is the entry's type.
func (v *View) Kind() store.Kind {
	if v.copied != nil {
		return v.copied.kind
	}
	return v.entry.Kind()
}

// bytesPerStep is how much reading counts as one step of Work.
const bytesPerStep = 64

// Show turns to an entry, and reports whether it exists and is of the pattern.
func (v *View) Show(p *pattern.Pattern, e *store.Entry) bool {
	v.Work += 1 + len(e.Key())/bytesPerStep
	if !p.Match(e.Key(), &v.bounds) || !e.Exists() {
		return false
	}
	v.pattern, v.entry.Entry, v.copied, v.parsed = p, *e, nil, false
	v.shown++
	return true
}

// Release lets go of what a large entry made the view hold.
func (v *View) Release() {
	v.object, v.Memo = "", nil
	if cap(v.text) > 1<<10 {
		v.text = nil
	}
	if cap(v.printed) > 4<<10 {
		v.printed = nil
	}
}

// Key is the entry's key.
func (v *View) Key() []byte {
	if v.copied != nil {
		return v.copied.key
	}
	return v.entry.Key()
}

// Entry is the one that Show was given.
func (v *View) Entry() *store.Entry { return &v.entry.Entry }

// Texts returns a copy of each of an attribute's values. It stops the command if there is no room for them, but leaves it to the caller to count those that it keeps.
func (v *View) Texts(scope Scope, name []byte) (texts [][]byte) {
	const overheadBytes = 64 // rounding, and the arrays that the list has outgrown
	tx := v.entry.Tx()
	defer tx.Repay(tx.Borrowed())
	v.Any(scope, name, func(text []byte) bool {
		tx.Borrow(overheadBytes + len(text))
		texts = store.Append(tx, texts, append([]byte{}, text...))
		return false
	})
	return texts
}

// Scope is the JSON value at some path, in which longer paths are sought. The zero Scope is the whole entry.
type Scope struct {
	json      string
	pathBytes int
}

// Narrowed is the scope in which to seek an attribute, given one that was found on the way to another.
func (s Scope) Narrowed(name, other []byte) Scope {
	if n := s.pathBytes; s.json == "" || len(name) < n || !bytes.Equal(name[:n], other[:n]) || len(name) > n && name[n] != '.' {
		return Scope{}
	}
	return s
}

// Any reports whether test holds for some value of an attribute. Only JSON has more than one.
func (v *View) Any(scope Scope, name []byte, test func(text []byte) bool) bool {
	if text, found := v.flat(name); found {
		return test(text)
	}
	return v.anyElement(scope, name, func(node gjson.Result) bool {
		v.text = AppendText(v.text[:0], node)
		return test(v.text)
	})
}

// AnyScope reports whether test holds within some JSON value of an attribute, or, if it has none, within scope itself.
func (v *View) AnyScope(scope Scope, name []byte, test func(Scope) bool) bool {
	found := false
	return v.anyElement(scope, name, func(node gjson.Result) bool {
		found = true
		return test(Scope{node.Raw, len(name)})
	}) || !found && test(scope)
}

// Elements yields the JSON values of an attribute within scope, with arrays taken apart.
func (v *View) Elements(scope Scope, name []byte) iter.Seq[Scope] {
	return func(yield func(Scope) bool) {
		if _, isFlat := v.flat(name); !isFlat {
			v.anyElement(scope, name, func(node gjson.Result) bool { return !yield(Scope{node.Raw, len(name)}) })
		}
	}
}

// Get returns an attribute as replies show it: an array, or several values, as a JSON array.
func (v *View) Get(name []byte) (text []byte, found bool) {
	if text, found = v.flat(name); found {
		return text, true
	}
	var last gjson.Result
	values := 0
	anyAt(gjson.Parse(v.objectFor(name)), name, func(node gjson.Result) bool {
		if values > 0 {
			text = append(append(text, ','), last.Raw...)
		}
		last, values = node, values+1
		return false
	})
	switch values {
	case 0:
		return nil, false
	case 1:
		return AppendText(nil, last), true
	}
	text[0] = '['
	return append(append(append(text, ','), last.Raw...), ']'), true
}

// All yields the key's attributes, and then a hash's fields or the $value.
func (v *View) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, text []byte) bool) {
		for i, a := range v.pattern.Attributes {
			if !yield([]byte(a.Name), v.pattern.Text(v.Key(), &v.bounds, i)) {
				return
			}
		}
		switch v.entry.Kind() {
		case store.String, store.JSON:
			text, _ := v.flat(Value)
			yield(Value, text)
		case store.Hash:
			for p := range v.entry.All() {
				v.Work += 1 + len(p.Value)/bytesPerStep
				if v.pattern.Find(p.Field) < 0 && !yield(p.Field, p.Value) {
					return
				}
			}
		}
	}
}

// flat finds any attribute but a JSON path.
func (v *View) flat(name []byte) (text []byte, found bool) {
	switch i := v.pattern.Find(name); {
	case i >= 0:
		text, found = v.pattern.Text(v.Key(), &v.bounds, i), true
	case bytes.Equal(name, Key):
		text, found = v.Key(), true
	case v.copied != nil:
		text, found = v.copied.get(name)
		v.Work += len(v.copied.attributes) / bytesPerStep
	case bytes.Equal(name, Value) && v.showsDocument():
		text, found = v.printDocument(), true
	case bytes.Equal(name, Value):
		text, found = v.entry.Bytes(), v.entry.Kind() == store.String
	case v.entry.Kind() == store.Hash:
		p, ok := v.entry.Get(name)
		text, found = p.Value, ok
	}
	v.Work += 1 + len(text)/bytesPerStep
	return text, found
}

// objectFor is a JSON object in which to seek an attribute, or "" if the entry has none.
func (v *View) objectFor(name []byte) string {
	if v.showsDocument() {
		return v.reachOf(name)
	}
	if !v.parsed {
		v.object, v.parsed = "", true
		if text, isString := v.flat(Value); isString {
			v.object = storedObject(text)
		}
	}
	return v.object
}

func (v *View) anyElement(scope Scope, name []byte, test func(gjson.Result) bool) bool {
	if scope.json == "" {
		if scope = (Scope{v.objectFor(name), -1}); scope.json == "" {
			return false
		}
	}
	v.Work += 4 + 4*len(scope.json)/bytesPerStep
	if len(name) == scope.pathBytes {
		return test(gjson.Parse(scope.json))
	}
	return anyAt(gjson.Parse(scope.json), name[scope.pathBytes+1:], func(node gjson.Result) bool { return anyElement(node, test) })
}
