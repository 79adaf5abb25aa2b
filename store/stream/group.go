package stream

import (
	"bytes"
	"slices"
)

// Group is a consumer group.
type Group struct {
	Name   []byte
	LastID ID    // of the last message delivered
	Read   int64 // how many messages have ever been added up to there, or Unknown

	Consumers, Pending, Released int // counts, which PutGroup ignores
}

// Unknown is a count of messages that deletions have made impossible to tell.
const Unknown = -1

// The words of a group's row.
const (
	groupLastID = cellWord + 1 + iota
	_
	groupRead
	groupConsumers
	groupPending
	groupReleased
	groupKeepsByTime
	groupWords
)

func (l *large) groupAt(r row) Group {
	return Group{l.groups.name(r), r.id(groupLastID), int64(r[groupRead]), int(r[groupConsumers]), int(r[groupPending]), int(r[groupReleased])}
}

// findGroup gives a nil row if there is no such group.
func (s *Stream) findGroup(name []byte) (*large, row) {
	l := s.large()
	if l == nil {
		return nil, nil
	}
	return l, l.findNamed(&l.groups, 0, name)
}

// Group looks up a group.
func (s *Stream) Group(name []byte) (Group, bool) {
	l, g := s.findGroup(name)
	if g == nil {
		return Group{}, false
	}
	return l.groupAt(g), true
}

// GroupCount is the number of groups.
func (s *Stream) GroupCount() int {
	if l := s.large(); l != nil {
		return l.groups.rows
	}
	return 0
}

// Groups lists the groups by name.
func (s *Stream) Groups() (groups []Group) {
	s.eachGroup(func(l *large, g row) { groups = append(groups, l.groupAt(g)) })
	slices.SortFunc(groups, func(a, b Group) int { return bytes.Compare(a.Name, b.Name) })
	return groups
}

func (s *Stream) eachGroup(visit func(l *large, g row)) {
	if l := s.large(); l != nil {
		for g := range l.groups.from(key{}) {
			s.Tx().Work(1)
			visit(l, g)
		}
	}
}

// PutGroup adds a group or moves it, and creates the stream if it is missing.
func (s *Stream) PutGroup(g Group) {
	s.record(OpPutGroup, g.Name, g.LastID.encode(make([]byte, 0, idBytes)), g.Read)
	s.create()
	l := s.unpack()
	r, _ := l.putNamed(s.Tx(), &l.groups, 0, g.Name)
	r.setID(groupLastID, g.LastID)
	r[groupRead] = uint64(g.Read)
}

// RemoveGroup removes a group with its consumers, and reports whether it was there.
func (s *Stream) RemoveGroup(name []byte) bool {
	l, g := s.findGroup(name)
	if g == nil {
		return false
	}
	s.record(OpRemoveGroup, name, nil, 0)
	for c := range l.consumers.from(key{scope: g.serial()}) {
		l.dropConsumer(s.Tx(), g, c)
	}
	for p := range l.pending.from(key{scope: g.serial()}) { // those that were released
		l.dropPending(s.Tx(), g, p)
	}
	l.groups.drop(s.Tx(), g.key())
	return true
}

// Needed reports whether some group has yet to be given this ID, or to acknowledge it.
func (s *Stream) Needed(id ID) (needed bool) {
	s.eachGroup(func(l *large, g row) {
		needed = needed || g.id(groupLastID).Less(id) || l.pending.find(key{g.serial(), id}) != nil
	})
	return needed
}

// deliveredToAll is the LastID of the group that is furthest behind.
func (s *Stream) deliveredToAll() ID {
	lowest := MaxID
	s.eachGroup(func(_ *large, g row) {
		if id := g.id(groupLastID); id.Less(lowest) {
			lowest = id
		}
	})
	return lowest
}
