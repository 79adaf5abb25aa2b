package stream

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/stream"
)

// The most that a stream may be told to remember.
const maxTokenSeconds, maxTokens = 86400, 10000

// tokenOption is XADD's IDMP, or its IDMPAUTO, which leaves the Name to be made from the message.
type tokenOption struct{ stream.Token }

func (t *tokenOption) given() bool { return t.Producer != nil }

func (t *tokenOption) accept(o *command.Options) bool {
	word, repeated := "IDMPAUTO", t.given()
	switch {
	case o.AcceptBefore("IDMP", 2):
		word, t.Producer, t.Name = "IDMP", o.Next(), o.Next()
	case o.AcceptBefore(word, 1):
		t.Producer = o.Next()
	default:
		return false
	}
	switch {
	case repeated:
		o.Fail(resp.Error("ERR syntax error, IDMP/IDMPAUTO specified multiple times"))
	case len(t.Producer) == 0:
		o.Fail(resp.Error("ERR syntax error, " + word + " requires a non-empty producer ID"))
	case word == "IDMP" && len(t.Name) == 0:
		o.Fail(resp.Error("ERR syntax error, IDMP requires a non-empty idempotent ID"))
	}
	return true
}

// recall reports whether the stream has had the message, and counts that.
func (t *tokenOption) recall(s *stream.Stream, words [][]byte) (stream.ID, bool) {
	if !t.given() {
		return stream.ID{}, false
	}
	if t.Name == nil {
		t.Name = digestOf(words)
	}
	if isCopy(s.Tx()) {
		return stream.ID{}, false
	}
	id, known := s.Recall(t.Producer, t.Name)
	if known {
		i := s.Idempotence()
		i.Duplicates++
		s.SetIdempotence(i)
	}
	return id, known
}

// isCopy reports whether the command is from a server that is being followed. That has chosen the message's ID,
// and has forgotten any earlier token of the same name, which a copy does not do by itself.
func isCopy(tx *store.Tx) bool { return tx.Store().Follows() }

// digestOf is the same for the same pairs in any order.
func digestOf(words [][]byte) []byte {
	var low, high uint64
	for pair := range slices.Chunk(words, 2) {
		field := xxh3.Hash128(pair[0])
		hash := xxh3.Hash128Seed(pair[1], field.Lo)
		low, high = low+hash.Lo, high+(hash.Hi^field.Hi)
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, low), high)
}

func configure(c *command.Call) error {
	s, err := openExisting(c, command.ErrNoKey)
	if err != nil {
		return err
	}
	var seconds, tokens int64
	o := command.ReadOptions(c.Args[1:])
	for o.More() {
		switch {
		case o.AcceptBefore("IDMP-DURATION", 1):
			readTokenLimit(&o, &seconds, "IDMP-DURATION", maxTokenSeconds, "seconds")
		case o.AcceptBefore("IDMP-MAXSIZE", 1):
			readTokenLimit(&o, &tokens, "IDMP-MAXSIZE", maxTokens, "entries")
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	if seconds == 0 && tokens == 0 {
		o.Fail(resp.Error("ERR At least one parameter must be specified"))
	}
	if o.Err() != nil {
		return o.Err()
	}
	oldSeconds, oldTokens := s.TokenLimits()
	i := s.Idempotence()
	i.Seconds, i.MaxTokens = cmp.Or(seconds, oldSeconds), cmp.Or(tokens, oldTokens)
	s.SetIdempotence(i)
	if i.Seconds != oldSeconds || i.MaxTokens != oldTokens {
		s.ForgetTokens()
	}
	c.Reply.OK()
	return nil
}

func readTokenLimit(o *command.Options, limit *int64, word string, most int64, unit string) {
	if *limit != 0 {
		o.Fail(fmt.Errorf("%s specified multiple times", word))
	}
	*limit = o.Int()
	if *limit < 1 || *limit > most {
		o.Fail(fmt.Errorf("%s must be between 1 and %d %s", word, most, unit))
	}
}

func recordToken(c *command.Call) error {
	id, err := parseID(c.Args[3])
	t := stream.Token{Producer: c.Args[1], Name: c.Args[2], ID: id}
	switch {
	case err != nil:
		return err
	case len(t.Producer) == 0:
		return resp.Error("ERR producer ID must be non-empty")
	case len(t.Name) == 0:
		return resp.Error("ERR idempotent ID must be non-empty")
	}
	s, err := openExisting(c, command.ErrNoKey)
	if err != nil {
		return err
	}
	if _, found := s.Get(id); !found {
		return resp.Error("ERR No such message in stream")
	}
	if old, known := s.Recall(t.Producer, t.Name); !known || old != id && isCopy(c.Tx) {
		s.Remember(t)
	} else if old != id {
		return resp.Error("ERR IID already exists for this producer with a different stream ID")
	}
	c.Reply.OK()
	return nil
}

// replyIdempotence writes six pairs of a stream's map.
func replyIdempotence(w *resp.Writer, s *stream.Stream) {
	seconds, most := s.TokenLimits()
	producers, tokens := s.TokenCounts()
	w.Field("idmp-duration").Int64(seconds)
	w.Field("idmp-maxsize").Int64(most)
	w.Field("pids-tracked").Int(producers)
	w.Field("iids-tracked").Int(tokens)
	w.Field("iids-added").Int64(s.Idempotence().Added)
	w.Field("iids-duplicates").Int64(s.Idempotence().Duplicates)
}
