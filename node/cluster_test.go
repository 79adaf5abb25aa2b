package node_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"gridis/node"

	"github.com/redis/go-redis/v9"
)

func member(t *testing.T, name, value string) node.Options {
	return node.Options{Dir: t.TempDir(), Settings: settings{"cluster-secret": "secret", name: value}}
}

func startThree(t *testing.T) (first, second, third *running) {
	first = start(t, member(t, "cluster-init", "yes"))
	second = start(t, member(t, "cluster-join", first.JoinAddr()))
	third = start(t, member(t, "cluster-join", second.JoinAddr()))
	for _, r := range []*running{first, second, third} {
		if !eventually(func() bool {
			info := r.do("INFO", "grid")
			return strings.Contains(info, "grid_members:3\r") && strings.Contains(info, "grid_moving:0\r") && strings.Contains(info, "grid_state:ok")
		}) {
			t.Fatalf("the cluster has not settled: %s", r.do("INFO", "grid"))
		}
	}
	return first, second, third
}

func TestThreeMembersInOneProcess(t *testing.T) {
	checkLeaks(t)
	first, second, third := startThree(t)
	if first.MemberID() != 1 || second.MemberID() != 2 || third.MemberID() != 3 {
		t.Errorf("the members are %d, %d and %d", first.MemberID(), second.MemberID(), third.MemberID())
	}
	exercise(second)
	third.expect("OK", "SET", "k", "v")
	first.mustClose()
	second.expect("v", "GET", "k")
	third.expect("20000", "HLEN", "hash")
	second.mustClose()
	third.mustClose()
	for _, r := range []*running{first, second, third} {
		if !r.log.has("raft: ") || !r.log.has("memberlist: ") {
			t.Errorf("the log of member %d lacks Raft's messages or memberlist's", r.MemberID())
		}
	}
}

func TestTheOwnerLearnsOfARemoval(t *testing.T) {
	checkLeaks(t)
	first, _, third := startThree(t)
	first.expect("OK", "GRID.REMOVE", third.MemberID())
	third.awaitDone()
	if third.mustClose(); third.Err() != node.ErrRemoved {
		t.Errorf("Err is %v", third.Err())
	}
}

func TestTheContextEndsAWaitToJoin(t *testing.T) {
	checkLeaks(t)
	silent := occupy(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		if conn, err := silent.Accept(); err == nil {
			_ = conn.Close()
		}
	}()
	options := member(t, "cluster-join", silent.Addr().String()+"@"+portOf(silent))
	options.Logger = new(logBuffer).logger()
	if _, err := node.Start(ctx, options); !errors.Is(err, context.Canceled) {
		t.Errorf("Start gave %v", err)
	}
}

func TestRecoverKeepsAMembersData(t *testing.T) {
	checkLeaks(t)
	options := member(t, "cluster-init", "yes")
	r := start(t, options)
	r.expect("OK", "SET", "k", "v")
	r.mustClose()
	if lost, err := node.Recover(t.Context(), options); err != nil || len(lost) > 0 {
		t.Fatalf("Recover lost %v: %v", lost, err)
	}
	start(t, options).expect("v", "GET", "k")
}

// founderAndJoiner have their ports chosen already, so that the joiner can start first.
func founderAndJoiner(t *testing.T) (founder, joiner node.Options) {
	founder = member(t, "cluster-init", "yes")
	founder.Settings["cluster-port"] = freePort(t)
	joiner = member(t, "cluster-join", "localhost:1@"+founder.Settings["cluster-port"])
	joiner.Settings["port"], joiner.Settings["cluster-port"] = freePort(t), freePort(t)
	return founder, joiner
}

// startInBackground returns what waits for the node to have started.
func startInBackground(t *testing.T, options node.Options) (started func() *node.Node) {
	var n *node.Node
	failure := make(chan error, 1)
	go func() {
		var err error
		n, err = node.Start(t.Context(), options)
		failure <- err
	}()
	return func() *node.Node {
		if err := <-failure; err != nil {
			t.Fatal(err)
		}
		return n
	}
}

func TestAMemberThatWaitsSaysWhyAndThenServes(t *testing.T) {
	checkLeaks(t)
	founder, joiner := founderAndJoiner(t)
	joiner.Admin, joiner.Logger = true, new(logBuffer).logger()
	started := startInBackground(t, joiner)
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + joiner.Settings["port"]})
	defer client.Close()
	if !eventually(func() bool {
		return redis.HasErrorPrefix(client.Ping(t.Context()).Err(), "CLUSTERDOWN this server is waiting to join a cluster: no seed answers")
	}) {
		t.Fatalf("a client was told %v", client.Ping(t.Context()))
	}
	start(t, founder).expect("OK", "SET", "k", "v")
	defer started().Close()
	if got := client.Get(t.Context(), "k"); got.Val() != "v" {
		t.Error(got)
	}
}

// onMessage is a log that calls do when it is given a text.
type onMessage struct {
	text string
	do   func()
}

func (o onMessage) Write(p []byte) (int, error) {
	if strings.Contains(string(p), o.text) {
		o.do()
	}
	return len(p), nil
}

func TestAMemberThatHasJoinedRefusesNoClientWhileItStarts(t *testing.T) {
	checkLeaks(t)
	founder, joiner := founderAndJoiner(t)
	ping := func() error {
		client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + joiner.Settings["port"], MaxRetries: -1, ReadTimeout: patience})
		defer client.Close()
		return client.Ping(t.Context()).Err()
	}
	// This warning comes between joining and serving, so a client that connects at once finds the member there.
	answer := make(chan error, 1)
	joiner.Logger = slog.New(slog.NewTextHandler(onMessage{"has two members", sync.OnceFunc(func() {
		go func() { answer <- ping() }()
		time.Sleep(200 * time.Millisecond)
	})}, nil))
	started := startInBackground(t, joiner)
	if !eventually(func() bool { return redis.HasErrorPrefix(ping(), "CLUSTERDOWN") }) {
		t.Fatalf("a client was told %v", ping())
	}
	start(t, founder)
	defer started().Close()
	if err := <-answer; err != nil {
		t.Errorf("a client was told %v", err)
	}
}
