package stream

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
)

// Token is a producer's own name for a message that it has added. While the stream remembers that, it adds no other of that name.
type Token struct {
	Producer, Name []byte
	ID             ID // the message's, whose time is when the token's life began
}

// Idempotence is how a stream remembers tokens, and what that has come to.
type Idempotence struct {
	// Seconds is how long it keeps a token, and MaxTokens how many for one producer. Zero stands for the tenant's setting.
	Seconds, MaxTokens int64
	Added, Duplicates  int64 // over the stream's life
}

func (i Idempotence) encode(dst []byte) []byte {
	dst, _ = binary.Append(dst, binary.LittleEndian, i) // its size is fixed
	return dst
}

func decodeIdempotence(src []byte) (i Idempotence) {
	_, _ = binary.Decode(src, binary.LittleEndian, &i) // encode made it
	return i
}

// The words of the rows. A producer's queue has the handles of its tokens, oldest first: their serials in its keys, and their hashes.
const (
	producerTokens, producerWords = cellWord + 1, cellWord + 2
	tokenID, tokenWords           = cellWord + 1, cellWord + 3
	queueHash, queueWords         = keyWords, keyWords + 1
)

// Idempotence is as it was set.
func (s *Stream) Idempotence() Idempotence {
	if l := s.large(); l != nil {
		return l.idempotence
	}
	return Idempotence{}
}

// TokenLimits are the Seconds and the MaxTokens that are in force.
func (s *Stream) TokenLimits() (seconds, maxTokens int64) {
	i, settings := s.Idempotence(), s.Tx().Packing()
	return cmp.Or(i.Seconds, int64(settings.StreamTokenSeconds)), cmp.Or(i.MaxTokens, int64(settings.StreamTokens))
}

// SetIdempotence needs a stream that exists.
func (s *Stream) SetIdempotence(i Idempotence) {
	s.record(OpIdempotence, nil, i.encode(nil), 0)
	l := s.unpack()
	if old := l.idempotence; s.Tx().Undoable() {
		s.Tx().OnUndo(0, func() { l.idempotence = old })
	}
	l.idempotence = i
}

// TokenCounts is how many producers have tokens, and how many those are.
func (s *Stream) TokenCounts() (producers, tokens int) {
	if l := s.large(); l != nil {
		return l.producers.rows, l.tokens.rows
	}
	return 0, 0
}

// findToken gives nil for what is not there.
func (s *Stream) findToken(producer, name []byte) (l *large, p, t row) {
	if l = s.large(); l != nil {
		p = l.findNamed(&l.producers, 0, producer)
	}
	if p != nil {
		t = l.findNamed(&l.tokens, p.serial(), name)
	}
	return l, p, t
}

// Recall looks up a token.
func (s *Stream) Recall(producer, name []byte) (ID, bool) {
	if _, _, t := s.findToken(producer, name); t != nil {
		return t.id(tokenID), true
	}
	return ID{}, false
}

// Remember adds or replaces a token, and counts it. Its producer's oldest go, if it then has too many.
func (s *Stream) Remember(t Token) {
	if _, known := s.Recall(t.Producer, t.Name); known {
		s.removeToken(t.Producer, t.Name)
	}
	s.PutToken(t)
	i := s.Idempotence()
	i.Added++
	s.SetIdempotence(i)
	_, most := s.TokenLimits()
	for old := range s.Tokens(t.Producer) {
		if int64(s.TokensOf(t.Producer)) <= most {
			break
		}
		s.removeToken(t.Producer, old.Name)
	}
}

// PutToken only adds a new token, to a stream that exists.
func (s *Stream) PutToken(t Token) {
	s.record(OpPutToken, t.Producer, t.encode(make([]byte, 0, 64)), 0)
	tx, l := s.Tx(), s.unpack()
	tx.Work(1)
	p, _ := l.putNamed(tx, &l.producers, 0, t.Producer)
	p[producerTokens]++
	r, _ := l.putNamed(tx, &l.tokens, p.serial(), t.Name)
	r.setID(tokenID, t.ID)
	l.queues.add(tx, key{p.serial(), ID{Sequence: r.serial()}})[queueHash] = r.handle().Time
	s.expectExpiry(t.ID)
}

func (t Token) encode(dst []byte) []byte { return append(t.ID.encode(dst), t.Name...) }

// removeToken needs one that exists. Its producer goes with its last.
func (s *Stream) removeToken(producer, name []byte) {
	s.record(OpRemoveToken, producer, name, 0)
	tx := s.Tx()
	l, p, t := s.findToken(producer, name)
	l.queues.drop(tx, key{p.serial(), ID{Sequence: t.serial()}})
	l.tokens.drop(tx, t.key())
	l.producers.edit(tx, p)[producerTokens]--
	if p[producerTokens] == 0 {
		l.producers.drop(tx, p.key())
	}
}

// Producers lists copies of the names of those that have tokens, in order.
func (s *Stream) Producers() (names [][]byte) {
	if l := s.large(); l != nil {
		for p := range l.producers.from(key{}) {
			s.Tx().Work(1)
			names = append(names, bytes.Clone(l.producers.name(p)))
		}
	}
	slices.SortFunc(names, bytes.Compare)
	return names
}

// TokensOf counts a producer's tokens.
func (s *Stream) TokensOf(producer []byte) int {
	if _, p, _ := s.findToken(producer, nil); p != nil {
		return int(p[producerTokens])
	}
	return 0
}

// Tokens yields those of a producer that has some, oldest first. They may be removed meanwhile.
func (s *Stream) Tokens(producer []byte) iter.Seq[Token] {
	return func(yield func(Token) bool) { s.eachToken(producer, yield) }
}

// eachToken is not in the closure, from where the stream would escape to the heap.
func (s *Stream) eachToken(producer []byte, yield func(Token) bool) {
	l, p, _ := s.findToken(producer, nil)
	scope := p.serial()
	for r := range l.queues.from(key{scope: scope}) {
		s.Tx().Work(1)
		t := l.tokens.find(key{scope, ID{r[queueHash], r.serial()}})
		if !yield(Token{producer, l.tokens.name(t), t.id(tokenID)}) {
			return
		}
	}
}

// ForgetTokens removes them all.
func (s *Stream) ForgetTokens() {
	for _, producer := range s.Producers() {
		for t := range s.Tokens(producer) {
			s.removeToken(producer, t.Name)
		}
	}
}

// expiry is when the token of a message is due.
func (s *Stream) expiry(id ID) int64 {
	const latest = 1 << 62
	seconds, _ := s.TokenLimits()
	return int64(min(id.Time, latest)) + 1000*seconds
}

// expectExpiry rounds up to a second, since expireTokens visits every producer.
func (s *Stream) expectExpiry(id ID) {
	s.scheduleExpire(max(s.expiry(id), s.Tx().Now())/1000*1000 + 1000)
}

func (s *Stream) expireTokens() {
	for _, producer := range s.Producers() {
		for t := range s.Tokens(producer) {
			if s.expiry(t.ID) > s.Tx().Now() {
				s.expectExpiry(t.ID)
				break
			}
			s.removeToken(producer, t.Name)
		}
	}
}
