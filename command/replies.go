package command

import (
	"time"

	"gridis/resp"
)

// Replies says which replies a client is sent. Pushes always are.
type Replies uint8

// The choices of CLIENT REPLY.
const (
	AllReplies Replies = iota
	NoReplies
	SkipNextReply
	skipThisReply
)

// muteReply drops the reply just written, if the client has asked for that.
func (cl *Client) muteReply(s *Spec) {
	if w := cl.work; s == nil || !s.Is(PubSub) || !s.Is(Subscribed) {
		w.reply.Truncate(w.sealed)
	}
	switch cl.Replies {
	case SkipNextReply:
		cl.Replies = skipThisReply
	case skipThisReply:
		cl.Replies = AllReplies
	}
}

// sealReply ends a reply, noting which commit it must wait for.
func (cl *Client) sealReply() {
	w := cl.work
	if size := w.reply.Len() - w.sealed; size > 0 {
		w.parcels = appendParcel(w.parcels, parcel{size: size, commit: cl.awaited, replies: 1})
		w.sealed += size
		w.meter.bytesOut += size
	}
	cl.awaited = nil
}

// flush sends the sealed replies, and then the pushes that came meanwhile.
// idle says that later pushes need not wait for another flush.
func (cl *Client) flush(idle bool) {
	w := cl.work
	cl.Publish()
	if !cl.outbox.send(w.reply.Bytes(), w.parcels, idle) {
		cl.closing = true
	}
	if cap(w.reply.Bytes()) > maxReusedBytes {
		w.reply = resp.Writer{Protocol: w.reply.Protocol}
	}
	w.reply.Truncate(0)
	clear(w.parcels)
	w.parcels, w.sealed = w.parcels[:0], 0
}

// FlushPushes puts the pushes received so far ahead of whatever the command replies next.
func (c *Call) FlushPushes() {
	if cl := c.Client; !c.Nested() && cl.outbox.disturbed.Load() {
		cl.sealReply()
		cl.flush(false)
		c.replyStart = 0
	}
}

// awaitRoom holds up a client that has too much unread output, and cuts it off
// if it reads nothing for a while. One that does read is only slowed.
func (cl *Client) awaitRoom() {
	const patience, poll = 3 * time.Second, 5 * time.Millisecond
	limit := cl.engine.Settings().OutputLimits.Normal
	var progressed time.Time
	for last := -1; !cl.closing; {
		backlog, unread := cl.outbox.backlog()
		if !cl.outbox.exceeds(limit) {
			return
		}
		if backlog != last || unread == 0 {
			last, progressed = backlog, time.Now()
		} else if time.Since(progressed) > patience {
			cl.cutOff()
			cl.closing = true
		}
		cl.closing = cl.closing || !cl.Sleep(poll)
	}
}
