package stream

// Progress tells how far groups have got, in messages, where deletions leave
// that possible. It holds for as long as the stream's messages do not change.
type Progress struct {
	State
	firstID ID
	length  int64
}

// Progress takes a reading.
func (s *Stream) Progress() Progress {
	first, _ := s.First()
	return Progress{s.State(), first.ID, int64(s.Len())}
}

// Advance moves a group on to the next message, whose ID is given.
func (p *Progress) Advance(g *Group, id ID) {
	if p.canCountOn(g) && !g.LastID.Less(p.firstID) {
		g.Read++
	} else if p.Added != 0 {
		g.Read = p.ordinal(id)
	}
	g.LastID = id
}

// Lag is the number of messages that a group has yet to be given.
func (p *Progress) Lag(g *Group) (lag int64, known bool) {
	switch {
	case p.Added == 0 || p.length == 0:
		return 0, true
	case g.LastID.Less(p.firstID) && p.gapless():
		return p.length, true
	case p.canCountOn(g):
		return p.Added - g.Read, true
	}
	read := p.ordinal(g.LastID)
	return p.Added - read, read != Unknown
}

// canCountOn reports whether a group knows its count, and has no deletion ahead of it.
func (p *Progress) canCountOn(g *Group) bool {
	return g.Read != Unknown && (p.MaxDeletedID == ID{} || p.MaxDeletedID.Less(g.LastID))
}

// gapless reports whether nothing has been deleted after the first message.
func (p *Progress) gapless() bool { return p.MaxDeletedID.Less(p.firstID) }

// ordinal counts the messages ever added up to id, which only the ends of a stream, not empty, can tell.
func (p *Progress) ordinal(id ID) int64 {
	switch {
	case id != ID{} && id.Less(p.MaxDeletedID):
		return Unknown
	case id == p.LastID:
		return p.Added
	case !p.gapless() || p.firstID.Less(id):
		return Unknown
	case id == p.firstID:
		return p.Added - p.length + 1
	}
	return p.Added - p.length
}
