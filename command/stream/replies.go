package stream

import (
	"iter"

	"gridis/resp"
	"gridis/store/stream"
)

func replyID(w *resp.Writer, id stream.ID) { w.Bulk(id.AppendTo(make([]byte, 0, stream.MaxIDText))) }

func replyMessage(w *resp.Writer, m stream.Message) {
	w.Array(2)
	replyID(w, m.ID)
	w.Array(2 * m.Len())
	for field, value := range m.Pairs() {
		w.Bulk(field)
		w.Bulk(value)
	}
}

// replyList writes an array of the first limit items, or with 0 of them all.
func replyList[T any](w *resp.Writer, items iter.Seq[T], limit int64, reply func(*resp.Writer, T)) {
	start, n := w.Len(), 0
	for item := range items {
		reply(w, item)
		if n++; int64(n) == limit {
			break
		}
	}
	w.Insert(start, (*resp.Writer).Array, n)
}
