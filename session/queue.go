package session

import (
	"bytes"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
)

// queue keeps a copy of a request for EXEC.
func (s *Session) queue(r *engine.Request) error {
	const requestBytes, wordBytes = 64, 32
	if err := s.Router.Queue(r); err != nil {
		return err
	}
	if r.Spec.Is(command.NoMulti) {
		return resp.Error("ERR Command not allowed inside a transaction")
	}
	size := requestBytes
	for _, word := range r.Words {
		size += wordBytes + len(word)
	}
	switch queued := s.Multi.Bytes + size; {
	case s.Multi.Refused:
		s.work.Reply.Status("QUEUED")
		return nil
	case queued > s.Engine.Settings().QueryBufferBytes:
		return resp.Error("ERR the transaction's commands are larger than client-query-buffer-limit")
	case !s.HoldInput(s.pendingBytes(0) + size):
		return errInputMemory
	}
	s.Multi.Bytes += size
	words := make([][]byte, len(r.Words))
	for i, word := range r.Words {
		words[i] = bytes.Clone(word)
	}
	s.Multi.Add(command.Request{Spec: r.Spec, Words: words})
	s.work.Reply.Status("QUEUED")
	return nil
}
