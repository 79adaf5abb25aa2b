package command

import (
	"cmp"
	"fmt"
	"time"

	"gridis/pubsub"
)

// Describe is the client's line in CLIENT LIST. It has Redis's fields in Redis's order,
// since libraries parse them. Those for things that Gridis does not keep are 0 or -1.
func (cl *Client) Describe() string {
	p := cl.Profile()
	unsent := cl.Unsent()
	last, events := "NULL", "r"
	if p.LastCommand != nil {
		last = p.LastCommand.ID()
	}
	if unsent > 0 {
		events = "rw"
	}
	return fmt.Sprintf("id=%d addr=%s laddr=%s fd=-1 name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d watch=%d "+
		"qbuf=%d qbuf-free=0 argv-mem=0 multi-mem=%d rbs=0 rbp=0 obl=0 oll=0 omem=%d tot-mem=%d events=%s cmd=%s user=%s redir=%d resp=%d "+
		"lib-name=%s lib-ver=%s",
		cl.ID, cl.Remote, cl.Local, p.Name, secondsSince(cl.Connected), secondsSince(p.LastActive), p.flagLetters(), p.DB,
		p.Subscriptions[pubsub.Channel], p.Subscriptions[pubsub.Pattern], p.Subscriptions[pubsub.ShardChannel], p.Queued, p.Watched,
		p.UnparsedBytes, p.QueuedBytes, unsent, p.UnparsedBytes+p.QueuedBytes+unsent, events, last, p.User, p.Tracking.Target(), p.Protocol,
		p.Library, p.LibraryVersion)
}

func (p *Profile) flagLetters() (letters string) {
	add := func(applies bool, letter string) {
		if applies {
			letters += letter
		}
	}
	add(p.Monitoring, "O")
	add(p.Subscribed(), "P")
	add(p.Queued >= 0, "x")
	add(p.Blocked, "b")
	if p.Tracking != nil {
		letters += "t"
		add(p.Tracking.RedirectBroken(), "R")
		add(p.Tracking.Broadcast, "B")
	}
	add(p.WatchSpoiled, "d")
	add(p.NoEvict, "e")
	add(p.NoTouch, "T")
	return cmp.Or(letters, "N")
}

// Target is the client that is told of invalidations: 0 for the one that tracks, or -1 if t is nil.
func (t *Tracking) Target() int64 {
	if t == nil {
		return -1
	}
	return t.Redirect
}

func secondsSince(t time.Time) int64 { return int64(time.Since(t) / time.Second) }
