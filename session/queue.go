package session

import (
	"bytes"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
)

// queue keeps a copy of a request for EXEC.
func (s *Session) queue(r *engine.Request) error {
	const wordBytes = 32
	if err := s.Router.Queue(r); err != nil {
		return err
	}
	if r.Spec.Is(command.NoMulti) {
		return resp.Error("ERR Command not allowed inside a transaction")
	}
	words := make([][]byte, len(r.Words))
	for i, word := range r.Words {
		s.Multi.Bytes += wordBytes + len(word)
		if s.Multi.Bytes > s.Engine.Settings().QueryBufferBytes {
			return resp.Error("ERR the transaction's commands are larger than client-query-buffer-limit")
		}
		words[i] = bytes.Clone(word)
	}
	s.Multi.Add(command.Request{Spec: r.Spec, Words: words})
	s.work.Reply.Status("QUEUED")
	return nil
}
