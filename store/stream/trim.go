package stream

// References says what removing a message means for the groups that still need it.
type References uint8

// The choices.
const (
	KeepReferences References = iota // it goes, and stays pending
	DropReferences                   // it goes, and is pending no more
	OnlyIfAcked                      // it stays until every group has read and acknowledged it
)

// Trimming says which of the oldest messages to remove.
type Trimming struct {
	// Messages go while there are more than MaxLen and, if ByID, they are below MinID.
	MaxLen int
	ByID   bool
	MinID  ID
	// WholeChunks spares the messages of a chunk that cannot go altogether, if References are kept.
	WholeChunks bool
	// Limit, unless 0, stops at the chunk that might take the number removed past it.
	Limit      int
	References References
}

// takes reports whether a message may go from a stream of this length.
func (t *Trimming) takes(id ID, length int) bool {
	return length > t.MaxLen && (!t.ByID || id.Less(t.MinID))
}

// enter reports whether to trim a chunk at all, and if so whether it may all go.
func (t *Trimming) enter(c chunk, length, removed int) (some, all bool) {
	live := c.header().live
	if t.Limit != 0 && removed+live > t.Limit {
		return false, false
	}
	if t.WholeChunks && t.References == KeepReferences {
		all = t.takes(c.limit(), length-live+1)
		return all, all
	}
	return true, t.takes(c.lastFrame().id, length-live+1)
}

// Trim counts the messages that it removes.
func (s *Stream) Trim(t Trimming) int {
	if s.Len() <= t.MaxLen {
		return 0
	}
	if t.References == OnlyIfAcked && s.GroupCount() > 0 {
		return s.trimAcked(&t)
	}
	through, count := s.measure(&t)
	if count == 0 {
		return 0
	}
	if t.References == DropReferences && s.GroupCount() > 0 {
		for m := range s.Range(ID{}, through) {
			s.ForgetPending(m.ID)
		}
	}
	s.trimThrough(through)
	return count
}

// measure finds how far a trim goes if no group holds it back.
func (s *Stream) measure(t *Trimming) (through ID, count int) {
	length := s.Len()
	for c := s.firstChunk(); c != nil; c = s.chunkAfter(c.base()) {
		s.Tx().Work(1)
		some, all := t.enter(c, length-count, count)
		if all {
			through, count = c.lastFrame().id, count+c.header().live
			continue
		}
		for f := range c.frames() {
			if !some || !t.takes(f.id, length-count) {
				break
			}
			through, count = f.id, count+1
		}
		break
	}
	return through, count
}

// trimAcked passes over the messages that are needed. As in Redis, it ends with the first chunk that may not all go.
func (s *Stream) trimAcked(t *Trimming) int {
	length, delivered := s.Len(), s.deliveredToAll()
	var acked []ID
	for c := s.firstChunk(); c != nil && !delivered.Less(c.base()); c = s.chunkAfter(c.base()) {
		some, all := t.enter(c, length-len(acked), len(acked))
		for f := range c.frames() {
			if !some || !t.takes(f.id, length-len(acked)) {
				break
			}
			if !s.Needed(f.id) {
				acked = append(acked, f.id)
			}
		}
		if !all {
			break
		}
	}
	for _, id := range acked {
		if first, _ := s.First(); first.ID == id {
			s.trimThrough(id) // which, unlike a hole, Redis can be told of
		} else {
			s.remove(OpTrimOne, id)
		}
	}
	return len(acked)
}
