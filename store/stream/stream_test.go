package stream

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"gridis/store"
	"gridis/store/storetest"
)

var usual = store.Packing{StreamChunkEntries: 100, StreamChunkBytes: 4096}

func newStream(t testing.TB, packing store.Packing) *Stream {
	tx := storetest.Begin(t, packing, storetest.RecordValues)
	s, _ := Open(tx, []byte("s"))
	return &s
}

// trial is a stream beside the model that it must agree with.
type trial struct {
	*testing.T
	*rand.Rand
	s       *Stream
	model   model
	grouped bool
}

// someID is often that of a message.
func (tr *trial) someID() ID {
	if messages := tr.model.messages; len(messages) > 0 && tr.IntN(5) > 0 {
		return messages[tr.IntN(len(messages))].id
	}
	return ID{tr.Uint64N(tr.model.state.LastID.Time + 2), 1 + tr.Uint64N(3)}
}

func (tr *trial) agree(what string, got, want any) {
	tr.Helper()
	if got != want {
		tr.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func (tr *trial) append() {
	m := &tr.model
	id, _ := m.state.LastID.Next()
	if tr.IntN(3) == 0 {
		id = ID{id.Time + 1 + tr.Uint64N(300), tr.Uint64() >> tr.IntN(65)}
	}
	words := [][]byte{[]byte("field"), fmt.Append(nil, tr.Uint32())}
	switch luck := tr.IntN(300); {
	case luck == 0:
		words[1] = bytes.Repeat([]byte("v"), tr.IntN(20_000))
	case luck < 30:
		words[0] = words[0][:tr.IntN(5)]
	case luck < 60:
		words = append(words, words[0], nil)
	}
	tr.agree("Append", tr.s.Append(id, words), nil)
	tr.agree("a second Append", tr.s.Append(id, words), ErrOutOfOrder)
	m.messages, m.state.LastID = append(m.messages, modelMessage{id, words}), id
	m.state.Added++
}

func (tr *trial) remove() {
	m, id := &tr.model, tr.someID()
	i, found := m.search(id)
	tr.agree("Remove", tr.s.Remove(id), found)
	if found {
		m.messages = slices.Delete(m.messages, i, i+1)
		m.state.MaxDeletedID = slices.MaxFunc([]ID{id, m.state.MaxDeletedID}, compareIDs)
	}
}

func (tr *trial) trim(most int) {
	m := &tr.model
	t := Trimming{MaxLen: max(len(m.messages)-tr.IntN(most), 0), WholeChunks: tr.IntN(2) == 0, References: References(tr.IntN(3))}
	if tr.IntN(2) == 0 {
		t.ByID, t.MinID, t.MaxLen = true, tr.someID(), t.MaxLen*min(tr.IntN(20), 1)
	}
	count, limit := tr.s.Trim(t), len(m.messages)
	if t.WholeChunks || t.References == OnlyIfAcked && t.MaxLen > 0 {
		limit = count // the model has no chunks, but must allow as many
	}
	tr.agree("Trim", count, m.trim(t, limit))
}

// rewind lowers the last ID as far as it may go, below messages that were deleted.
func (tr *trial) rewind() {
	m := &tr.model
	if n := len(m.messages); n > 0 {
		m.state.LastID = m.messages[n-1].id
		tr.s.SetState(m.state)
	}
}

func (tr *trial) changeGroup() {
	s, name, member, id := tr.s, fmt.Append(nil, "g", tr.IntN(3)), fmt.Append(nil, "c", tr.IntN(6)), tr.someID()
	g := tr.model.groups[string(name)]
	if g == nil {
		g = &modelGroup{consumers: map[string]Consumer{}, pending: map[ID]Pending{}}
		tr.model.groups[string(name)] = g
	}
	_, known := g.consumers[string(member)]
	switch luck := tr.IntN(1000); {
	case g.Name == nil || luck < 50:
		g.Group = Group{Name: name, LastID: id, Read: tr.Int64N(9) - 1}
		s.PutGroup(g.Group)
	case luck < 52:
		tr.agree("RemoveGroup", s.RemoveGroup(name), true)
		delete(tr.model.groups, string(name))
	case luck < 60:
		before := len(g.pending)
		maps.DeleteFunc(g.pending, func(_ ID, p Pending) bool { return bytes.Equal(p.Consumer, member) })
		delete(g.consumers, string(member))
		tr.agree("RemoveConsumer", s.RemoveConsumer(name, member), before-len(g.pending))
	case !known || luck < 100:
		g.consumers[string(member)] = Consumer{Name: member, SeenAt: tr.Int64(), ActiveAt: tr.Int64N(3) - 1}
		s.PutConsumer(name, g.consumers[string(member)])
	case luck < 700:
		g.pending[id] = Pending{id, member, tr.Int64(), tr.Int64N(200)}
		s.PutPending(name, g.pending[id])
	default:
		_, pending := g.pending[id]
		tr.agree("RemovePending", s.RemovePending(name, id), pending)
		delete(g.pending, id)
	}
}

func (tr *trial) change(grow bool) {
	switch luck := tr.IntN(100); {
	case luck < 40 && tr.grouped:
		tr.changeGroup()
	case luck < 55 || luck < 88 && grow:
		tr.append()
	case luck < 95:
		tr.remove()
	case luck < 96:
		tr.rewind()
	case grow:
		tr.trim(4)
	default:
		tr.trim(150)
	}
}

func (tr *trial) checkRange() {
	low, high := tr.someID(), tr.someID()
	var want, forward, backward []ID
	for _, m := range tr.model.messages {
		if !m.id.Less(low) && !high.Less(m.id) {
			want = append(want, m.id)
		}
	}
	for m := range tr.s.Range(low, high) {
		forward = append(forward, m.ID)
	}
	for m := range tr.s.Backward(low, high) {
		backward = append(backward, m.ID)
	}
	slices.Reverse(backward)
	if !slices.Equal(forward, want) || !slices.Equal(backward, want) {
		tr.Fatalf("from %v to %v there are %v, and backward %v, want %v", low, high, forward, backward, want)
	}
	tr.agree("Needed", tr.s.Needed(low), tr.model.needed(low))
	if messages := tr.model.messages; len(messages) > 0 {
		first, _ := tr.s.First()
		last, _ := tr.s.Last()
		tr.agree("the ends", [2]ID{first.ID, last.ID}, [2]ID{messages[0].id, messages[len(messages)-1].id})
	}
}

func (tr *trial) check(what string, s *Stream, want []string) {
	tr.Helper()
	got := describe(s)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			tr.Fatalf("%s has %.300s, want %.300s", what, got[i], want[i])
		}
	}
	tr.agree("the number of lines in "+what, len(got), len(want))
}

func TestStreamAgreesWithAModel(t *testing.T) {
	packings := []store.Packing{usual, {StreamChunkEntries: 2}, {StreamChunkBytes: 200}, {}}
	for seed, packing := range slices.Concat(packings, packings) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			tr := trial{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), s: newStream(t, packing)}
			tr.model, tr.grouped = tr.model.clone(), seed >= len(packings)
			tx, follower := tr.s.Tx(), newStream(t, usual)
			for round := range 300 {
				before, savepoint := tr.model.clone(), tx.Savepoint()
				for range 1 + tr.IntN(50) {
					tr.change(round > 50 && round < 220)
				}
				if tr.IntN(4) == 0 {
					tx.Rollback(savepoint)
					tr.model = before
				} else {
					tx.Release()
				}
				tr.change(true) // with no savepoint
				changes, _ := tx.Commit()
				for i := range changes {
					Apply(follower.Entry, &changes[i])
				}
				follower.Tx().Commit()
				tr.checkRange()
				if round%20 == 19 {
					want, rebuilt := tr.model.describe(), newStream(t, packing)
					rebuild(tr.s, rebuilt)
					tr.check("the stream", tr.s, want)
					tr.check("the follower", follower, want)
					tr.check("the rebuilt stream", rebuilt, want)
				}
			}
			empty := newStream(t, packing)
			empty.SetState(State{})
			empty.Delete()
			tr.s.Delete()
			tr.agree("the memory left", tx.Usage().Used, empty.Tx().Usage().Used)
		})
	}
}
