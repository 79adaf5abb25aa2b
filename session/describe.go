package session

import (
	"cmp"
	"fmt"
	"time"

	"gridis/pubsub"
)

// Describe is the session's line in CLIENT LIST. It has Redis's fields in Redis's order,
// since libraries parse them. Those for things that Gridis does not keep are 0 or -1.
func (s *Session) Describe() string {
	p, unsent := s.Profile(), s.Unsent()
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
		s.ID, s.Remote, s.Local, p.Name, secondsSince(s.Connected), secondsSince(p.LastActive), s.flagLetters(&p), p.DB,
		p.Subscriptions[pubsub.Channel], p.Subscriptions[pubsub.Pattern], p.Subscriptions[pubsub.ShardChannel], p.Queued, p.Watched,
		p.UnparsedBytes, p.QueuedBytes, unsent, max(int(s.Buffers.Bytes()), p.UnparsedBytes+p.QueuedBytes+unsent), events, last, p.User, s.Tracking().Target(), p.Protocol,
		p.Library, p.LibraryVersion)
}

func (s *Session) flagLetters(p *Profile) (letters string) {
	add := func(applies bool, letter string) {
		if applies {
			letters += letter
		}
	}
	add(p.Monitoring, "O")
	add(p.Replica, "S")
	add(p.Subscribed(), "P")
	add(p.Queued >= 0, "x")
	add(p.Blocked, "b")
	if tracking := s.Tracking(); tracking != nil {
		letters += "t"
		add(s.RedirectBroken(), "R")
		add(tracking.Broadcast, "B")
	}
	add(p.WatchSpoiled, "d")
	add(p.NoEvict, "e")
	add(p.NoTouch, "T")
	return cmp.Or(letters, "N")
}

func secondsSince(t time.Time) int64 { return int64(time.Since(t) / time.Second) }
