package command

import (
	"gridis/resp"
	"gridis/store"
)

// This file is for handlers that build much apart from their reply, or before they know its length.

// Borrower is the resp.Owner of a Writer that is part of a command's working memory.
type Borrower struct{ Tx *store.Tx }

// Spill implements resp.Owner.
func (Borrower) Spill(*resp.Writer) bool { return false }

// Grow implements resp.Owner.
func (b Borrower) Grow(w *resp.Writer, capacity int) { b.Tx.Borrow(capacity - cap(w.Bytes())) }

// NewWriter returns one for replies that the command puts together later.
func (c *Call) NewWriter() resp.Writer {
	return resp.Writer{Protocol: c.Reply.Protocol, Owner: Borrower{c.Tx}}
}

// Listing writes an array of items whose number is not known. If they are many, it only counts them, and has
// them listed again, so that the reply can leave as it is made. Each pass must find the same items:
//
//	for l := (Listing{Reply: w}); l.NextPass(); {
//		for item := range items {
//			if l.Add() {
//				w.Bulk(item)
type Listing struct {
	Reply *resp.Writer
	// Items counts those of this pass.
	Items int

	passes   int
	start    resp.Mark
	counting bool
}

// NextPass reports whether the items are to be listed, again or for the first time.
func (l *Listing) NextPass() bool {
	l.passes++
	switch {
	case l.passes == 1:
		l.start = l.Reply.Mark()
		return true
	case l.counting:
		l.Reply.Truncate(int(l.start))
		l.Reply.Array(l.Items)
		l.Items, l.counting = 0, false
		return true
	case l.passes == 2:
		l.Reply.Insert(l.start, (*resp.Writer).Array, l.Items)
	}
	return false
}

// Add counts an item, and reports whether to write it.
func (l *Listing) Add() bool {
	const maxHeldBytes = 256 << 10 // what a reply that leaves as it is made would hold too
	l.Items++
	l.counting = l.counting || l.passes == 1 && l.Reply.Len()-int(l.start) > maxHeldBytes
	return !l.counting
}
