package stream

import (
	"gridis/command"
	"gridis/resp"
	"gridis/store/stream"
)

func replyID(w *resp.Writer, id stream.ID) { w.Bulk(id.AppendTo(make([]byte, 0, stream.MaxIDText))) }

func replyMessage(w *resp.Writer, m stream.Message) {
	w.Array(2)
	replyParts(w, m)
}

// replyWithHistory is for XREADGROUP CLAIM. Its figures are from before this delivery.
func replyWithHistory(w *resp.Writer, m stream.Message, idle, deliveries int64) {
	w.Array(4)
	replyParts(w, m)
	w.Int64(idle)
	w.Int64(deliveries)
}

func replyParts(w *resp.Writer, m stream.Message) {
	replyID(w, m.ID)
	w.Array(2 * m.Len())
	for field, value := range m.Pairs() {
		w.Bulk(field)
		w.Bulk(value)
	}
}

// replyRange writes the first limit messages from low to high, or with 0 them all.
func replyRange(w *resp.Writer, s *stream.Stream, low, high stream.ID, limit int64) {
	list := command.Listing{Reply: w}
	for list.NextPass() {
		for m := range s.Range(low, high) {
			if !listMessage(&list, m, limit) {
				break
			}
		}
	}
}

// listMessage reports whether there may be more.
func listMessage(list *command.Listing, m stream.Message, limit int64) bool {
	if list.Add() {
		replyMessage(list.Reply, m)
	}
	return int64(list.Items) != limit
}

// openList is an array whose length is known only once its items are written.
type openList struct {
	w            *resp.Writer
	start        resp.Mark
	items, limit int64
}

// beginList takes a limit of 0 for none.
func beginList(w *resp.Writer, limit int64) openList {
	return openList{w: w, start: w.Mark(), limit: limit}
}

// filled counts the item just written, and reports whether there may be no more.
func (l *openList) filled() bool {
	l.items++
	return l.items == l.limit
}

func (l *openList) end() { l.w.Insert(l.start, (*resp.Writer).Array, int(l.items)) }
