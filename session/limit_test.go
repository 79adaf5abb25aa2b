package session_test

import (
	"strings"
	"testing"

	"gridis/command/commandtest"
)

func TestTheQueryBufferLimitBoundsRequestsAndTransactions(t *testing.T) {
	s := commandtest.Start(t, "--client-query-buffer-limit", "1mb")
	c, part := s.Connect(), strings.Repeat("v", 600<<10)
	c.Expect("MULTI", "+OK")
	c.Expect("SET a "+part, "+QUEUED")
	c.Expect("SET b "+part, "-ERR the transaction's commands are larger than client-query-buffer-limit")
	c.Expect("EXEC", "-EXECABORT…")

	go func() { _, _ = c.Write(encode("MSET a " + part + " b " + part)) }() // the server stops reading
	if got := commandtest.Render(c.Receive()); got != "-ERR Protocol error: request is larger than client-query-buffer-limit" {
		t.Errorf("got %.200s", got)
	}
	s.Connect().Expect("EXISTS a b", "0")
}
