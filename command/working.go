package command

import (
	"iter"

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

// ReplyEach writes an aggregate of items whose number is not known. If they are many, it counts them and
// then goes through them again, so that the reply can leave as it is made. So items must give the same each time.
func ReplyEach[T any](w *resp.Writer, begin func(*resp.Writer, int), items iter.Seq[T], write func(T)) {
	const maxHeldBytes = 1 << 20
	start, n, held := w.Mark(), 0, true
	for item := range items {
		n++
		held = held && w.Len()-int(start) < maxHeldBytes
		if held {
			write(item)
		}
	}
	if held {
		w.Insert(start, begin, n)
		return
	}
	w.Truncate(int(start))
	begin(w, n)
	for item := range items {
		write(item)
	}
}
