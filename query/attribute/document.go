package attribute

import (
	"slices"

	"gridis/store"
	"gridis/store/json"
)

// This file turns as much of a JSON document into text as an attribute needs, so that it is read as a JSON string is.

// printReach prints an object with only what a dotted path can lead to.
func printReach(p *json.Printer, object json.Value, path []byte) {
	type branch struct {
		position, nameBytes int
		value               json.Value
	}
	// A name may have dots of its own, so the path may go on from several members.
	branches := make([]branch, 0, 2)
	for end := range len(path) + 1 {
		if end < len(path) && path[end] != '.' {
			continue
		}
		if position, member := object.Member(path[:end]); member.Kind() != json.Missing {
			branches = append(branches, branch{position, end, member})
		}
	}
	slices.SortFunc(branches, func(a, b branch) int { return a.position - b.position })
	p.Begin(json.Object)
	for _, b := range branches {
		p.Item(json.Object, path[:b.nameBytes])
		if b.nameBytes < len(path) && b.value.Kind() == json.Object {
			printReach(p, b.value, path[b.nameBytes+1:])
		} else {
			p.Value(b.value)
		}
	}
	p.End(json.Object)
}

// reachOf is the text of a document for one attribute, or "" if the document is not an object.
func (v *View) reachOf(name []byte) string {
	root := v.document().Root()
	if root.Kind() != json.Object {
		return ""
	}
	p := json.Printer{Text: v.printed[:0]}
	printReach(&p, root, name)
	v.printed = p.Text
	v.Work += len(name) / bytesPerStep
	return string(p.Text)
}

func (v *View) showsDocument() bool { return v.copied == nil && v.entry.Kind() == store.JSON }

func (v *View) document() *json.Document { return &json.Document{Entry: v.entry.Entry} }

// printDocument returns a document's $value.
func (v *View) printDocument() []byte {
	v.printed = json.AppendText(v.printed[:0], v.document().Root())
	return v.printed
}

// mayFit reports false for a document whose text is certainly longer than maxBytes, without printing it.
func (v *View) mayFit(maxBytes int) bool {
	const mostShrinking = 4 // a number such as 0.5 takes 9 bytes
	return v.document().Size()/mostShrinking <= maxBytes
}

// Document is the root of the entry's JSON document, which is Missing if it is of another type, and a transaction in which to search it.
func (v *View) Document() (*store.Tx, json.Value) {
	switch c := v.copied; {
	case v.Kind() != store.JSON:
		return nil, json.Value{}
	case c == nil:
		return v.entry.Tx(), v.document().Root()
	case c.document.Kind() == json.Missing:
		text, _ := c.get(Value)
		c.document, _ = json.Parse(c.tx, text) // it was printed from one
	}
	return v.copied.tx, v.copied.document
}
