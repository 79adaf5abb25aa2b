package stream

import (
	"bytes"

	"gridis/store"
	"gridis/store/pack"
)

// Copier is the store.Copier of streams. It copies the groups, consumers and tokens,
// then what is pending, then the messages, and the State last, since until then
// messages must be able to follow. The zero Copier has copied nothing.
type Copier struct {
	started bool
	groups  [][]byte // whose pending messages are still to come
	next    ID       // in the first of those, or with none left among the messages
	value   []byte
}

// Step implements store.Copier.
func (cp *Copier) Step(e store.Entry, count int, emit func(store.Change)) bool {
	s := Stream{e}
	if !cp.started {
		cp.started = true
		cp.copyGroups(&s, emit)
		cp.copyTokens(&s, emit)
	}
	for ; len(cp.groups) > 0; cp.groups, cp.next = cp.groups[1:], (ID{}) {
		for p := range s.AllPending(cp.groups[0], cp.next) {
			count--
			if count < 0 {
				cp.next = p.ID
				return false
			}
			emit(store.Change{Op: OpPutPending, Field: cp.groups[0], Value: cp.keep(p.encode(cp.value)), N: p.DeliveredAt})
		}
	}
	for m := range s.Range(cp.next, MaxID) {
		count--
		if count < 0 {
			cp.next = m.ID
			return false
		}
		words := m.ID.encode(cp.value)
		for field, value := range m.Pairs() {
			words = pack.Append(pack.Append(words, field), value)
		}
		emit(store.Change{Op: OpAppend, Value: cp.keep(words)})
	}
	emit(store.Change{Op: OpState, Value: s.State().encode(cp.value)})
	return true
}

func (cp *Copier) copyGroups(s *Stream, emit func(store.Change)) {
	emit(store.Change{Op: OpState, Value: cp.keep(State{}.encode(cp.value))})
	for _, g := range s.Groups() {
		emit(store.Change{Op: OpPutGroup, Field: g.Name, Value: g.LastID.encode(cp.value), N: g.Read})
		for _, c := range s.Consumers(g.Name) {
			emit(store.Change{Op: OpPutConsumer, Field: g.Name, Value: cp.keep(c.encode(cp.value)), N: c.SeenAt})
		}
		cp.groups = append(cp.groups, bytes.Clone(g.Name))
	}
}

func (cp *Copier) copyTokens(s *Stream, emit func(store.Change)) {
	if i := s.Idempotence(); i != (Idempotence{}) {
		emit(store.Change{Op: OpIdempotence, Value: cp.keep(i.encode(cp.value))})
	}
	for _, producer := range s.Producers() {
		for t := range s.Tokens(producer) {
			emit(store.Change{Op: OpPutToken, Field: producer, Value: cp.keep(t.encode(cp.value))})
		}
	}
}

// keep saves a buffer for the next value.
func (cp *Copier) keep(value []byte) []byte {
	cp.value = value[:0]
	return value
}

// Follow implements store.Copier. Removing what has not been copied does no harm.
func (cp *Copier) Follow(c store.Change, emit func(store.Change)) bool {
	if c.Op == OpState && decodeState(c.Value).LastID.Less(cp.next) {
		return false // later messages may come before those still to be copied
	}
	if c.Op != OpAppend && c.Op != OpState {
		emit(c)
	}
	return true
}
