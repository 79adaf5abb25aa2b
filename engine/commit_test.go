package engine_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/store"
)

// slowLog commits nothing until the test says so.
type slowLog struct {
	open     chan *store.Commit
	sequence uint64
}

func (*slowLog) Recording() bool { return true }

func (l *slowLog) Append(*store.Tx, []store.Change) *store.Commit {
	l.sequence++
	commit := store.NewCommit(l.sequence)
	l.open <- commit
	return commit
}

func (l *slowLog) settleNext(err error) { (<-l.open).Settle(err) }

func withSlowLog(t *testing.T, test func(*testing.T, *commandtest.Server, *slowLog)) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		log := &slowLog{open: make(chan *store.Commit, 16)}
		test(t, commandtest.StartWith(t, engine.Options{Log: log}), log)
	})
}

func send(c net.Conn, lines ...string) { _, _ = io.WriteString(c, strings.Join(lines, "\r\n")+"\r\n") }

// expectOnly checks all that arrives.
func expectOnly(t *testing.T, c *commandtest.Conn, want ...string) {
	t.Helper()
	var got []string
	for v, err := c.ReceiveWithin(time.Second); err == nil; v, err = c.ReceiveWithin(time.Second) {
		got = append(got, commandtest.Render(v))
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestRepliesWaitForTheirCommitsInOrder(t *testing.T) {
	withSlowLog(t, func(t *testing.T, s *commandtest.Server, log *slowLog) {
		c := s.Connect()
		send(c, "PING", "INCR a", "ECHO between", "INCR b", "GET a")
		expectOnly(t, c, "+PONG")
		if len(log.open) != 2 {
			t.Fatalf("%d writes have run; a commit must not hold up the rest of the pipeline", len(log.open))
		}
		log.settleNext(nil)
		expectOnly(t, c, "1", `"between"`)
		log.settleNext(nil)
		expectOnly(t, c, "1", `"1"`)
	})
}

func TestNothingShowsAnUncommittedWrite(t *testing.T) {
	withSlowLog(t, func(t *testing.T, s *commandtest.Server, log *slowLog) {
		writer, reader, bystander, subscriber, tracker := s.Connect(), s.Connect(), s.Connect(), s.Connect(), s.Connect()
		subscriber.Do("SUBSCRIBE", "news")
		tracker.Do("HELLO", "3")
		tracker.Do("CLIENT", "TRACKING", "ON", "BCAST")
		send(writer, "MULTI", "SET k v", "PUBLISH news hello", "EXEC")
		expectOnly(t, writer, "+OK", "+QUEUED", "+QUEUED")
		send(reader, "GET k")
		for _, c := range []*commandtest.Conn{reader, subscriber, tracker} {
			expectOnly(t, c)
		}
		bystander.Expect("GET elsewhere", "nil")

		log.settleNext(nil)
		expectOnly(t, writer, "[+OK, 1]")
		expectOnly(t, reader, `"v"`)
		expectOnly(t, subscriber, `["message", "news", "hello"]`)
		expectOnly(t, tracker, `>["invalidate", ["k"]]`)
	})
}

func TestAFailedCommitBecomesErrorsInPlace(t *testing.T) {
	withSlowLog(t, func(t *testing.T, s *commandtest.Server, log *slowLog) {
		c, subscriber := s.Connect(), s.Connect()
		subscriber.Do("SUBSCRIBE", "news")
		send(c, "SET a 1", "MULTI", "SET b 2", "PUBLISH news hello", "EXEC", "GET b", "PING")
		expectOnly(t, c)
		log.settleNext(nil)
		log.settleNext(errors.New("disk full"))
		expectOnly(t, c, "+OK", "+OK", "+QUEUED", "+QUEUED", "-ERR disk full", "-ERR disk full", "+PONG")
		expectOnly(t, subscriber)
	})
}
