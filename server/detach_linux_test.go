package server_test

import (
	"errors"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/pubsub"
	"gridis/server"
	"gridis/store"
)

// stuckSubscriber keeps whoever publishes to it, and so its tenant's channels, without detaching.
type stuckSubscriber struct{ entered, released chan struct{} }

func (s stuckSubscriber) Push([]byte, *store.Commit) {
	close(s.entered)
	<-s.released
}

func TestACommandThatNeverDetachesStallsNobodyElse(t *testing.T) {
	stuck := stuckSubscriber{make(chan struct{}), make(chan struct{})}
	s, _ := serveOnLoops(t, 1, command.Spec{Name: "HOLD", Run: func(c *command.Call) error {
		c.Tenant.Channels.Subscribe(pubsub.Channel, "held", stuck)
		c.Tenant.Channels.Publish(pubsub.Channel, []byte("held"), nil, nil)
		c.Reply.OK()
		return nil
	}})
	release := sync.OnceFunc(func() { close(stuck.released) })
	defer release()
	holder, leaver, other := s.Connect(), s.Connect(), s.Connect()
	leaver.Do("SUBSCRIBE", "news")

	holder.Send("HOLD")
	<-stuck.entered
	holder.Send("ECHO", "later")
	other.Expect("PING", "+PONG")

	// Closing this client has to wait for the channels.
	leaver.Expect("QUIT", "+OK")
	if _, err := leaver.ReceiveWithin(time.Minute); !errors.Is(err, io.EOF) {
		t.Fatalf("after QUIT: %v", err)
	}
	other.Expect("PING", "+PONG")

	release()
	if first, second := holder.Receive(), holder.Receive(); string(first.Text) != "OK" || string(second.Text) != "later" {
		t.Errorf("the replies were %q and %q", first.Text, second.Text)
	}
}

func serveOnLoops(t *testing.T, loops int, extra ...command.Spec) (*commandtest.Server, *server.Server) {
	table := command.NewTable(append(catalog.Families(), command.Family{Commands: extra})...)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	front, err := server.Serve(commandtest.StartWith(t, engine.Options{Table: table}).Sessions, []net.Listener{listener}, loops)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(front.Close)
	return commandtest.At(t, "tcp", listener.Addr().String()), front
}
