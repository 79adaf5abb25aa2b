package stream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// model is a stream in plain slices and maps.
type model struct {
	state    State
	messages []modelMessage
	groups   map[string]*modelGroup
}

type modelMessage struct {
	id    ID
	words [][]byte
}

type modelGroup struct {
	Group
	consumers map[string]Consumer
	pending   map[ID]Pending
}

func compareIDs(a, b ID) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Sequence, b.Sequence))
}

func (m *model) clone() model {
	clone := model{m.state, slices.Clone(m.messages), map[string]*modelGroup{}}
	for name, g := range m.groups {
		clone.groups[name] = &modelGroup{g.Group, maps.Clone(g.consumers), maps.Clone(g.pending)}
	}
	return clone
}

func (m *model) search(id ID) (int, bool) {
	return slices.BinarySearchFunc(m.messages, id, func(m modelMessage, id ID) int { return compareIDs(m.id, id) })
}

func (m *model) needed(id ID) bool {
	for _, g := range m.groups {
		if _, pending := g.pending[id]; pending || g.LastID.Less(id) {
			return true
		}
	}
	return false
}

// trim removes at most limit messages.
func (m *model) trim(t Trimming, limit int) (count int) {
	length := len(m.messages)
	m.messages = slices.DeleteFunc(m.messages, func(message modelMessage) bool {
		if count == limit || length-count <= t.MaxLen || t.ByID && !message.id.Less(t.MinID) ||
			t.References == OnlyIfAcked && m.needed(message.id) {
			return false
		}
		for _, g := range m.groups {
			if t.References == DropReferences {
				delete(g.pending, message.id)
			}
		}
		count++
		return true
	})
	return count
}

func (m *model) describe() (lines []string) {
	add := func(v any) { lines = append(lines, fmt.Sprint(v)) }
	add(m.state)
	add(len(m.messages))
	for _, message := range m.messages {
		lines = append(lines, fmt.Sprintf("%v %s", message.id, message.words))
	}
	for _, name := range slices.Sorted(maps.Keys(m.groups)) {
		g := m.groups[name]
		add(Group{g.Name, g.LastID, g.Read, len(g.consumers), len(g.pending), 0})
		held := map[string][]Pending{}
		for _, id := range slices.SortedFunc(maps.Keys(g.pending), compareIDs) {
			p := g.pending[id]
			add(p)
			held[string(p.Consumer)] = append(held[string(p.Consumer)], p)
		}
		for _, name := range slices.Sorted(maps.Keys(g.consumers)) {
			c := g.consumers[name]
			add(Consumer{c.Name, c.SeenAt, c.ActiveAt, len(held[name])})
			add(held[name])
		}
	}
	return lines
}

func wordsOf(m Message) [][]byte {
	words := make([][]byte, 0, 2*m.Len())
	for field, value := range m.Pairs() {
		words = append(words, field, value)
	}
	return words[:cap(words)]
}

// describe gives the same lines as the model's.
func describe(s *Stream) (lines []string) {
	add := func(v any) { lines = append(lines, fmt.Sprint(v)) }
	add(s.State())
	add(s.Len())
	for m := range s.Range(ID{}, MaxID) {
		lines = append(lines, fmt.Sprintf("%v %s", m.ID, wordsOf(m)))
	}
	for _, g := range s.Groups() {
		add(g)
		for p := range s.AllPending(g.Name, ID{}) {
			add(p)
		}
		for _, c := range s.Consumers(g.Name) {
			add(c)
			add(slices.Collect(s.PendingFor(g.Name, c.Name, ID{})))
		}
	}
	return lines
}

// rebuild does as the package's comment says.
func rebuild(from, to *Stream) {
	for m := range from.Range(ID{}, MaxID) {
		_ = to.Append(m.ID, wordsOf(m))
	}
	to.SetState(from.State())
	for _, g := range from.Groups() {
		to.PutGroup(g)
		for _, c := range from.Consumers(g.Name) {
			to.PutConsumer(g.Name, c)
		}
		for p := range from.AllPending(g.Name, ID{}) {
			to.PutPending(g.Name, p)
		}
	}
}
