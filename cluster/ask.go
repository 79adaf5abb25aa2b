package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"gridis/cluster/peer"
	"gridis/cluster/topology"
	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
)

// This file is both ends of a call to another member, and the ways of calling them all.

// askLeaders sends request to every member, each of which answers with the partitions or shards that it has dealt with.
// It repeats until all 32 are covered, a member returns an error, or the request timeout has passed.
func (n *Node) askLeaders(service peer.Service, request []byte) (covered bool, refusal error) {
	var mu sync.Mutex
	var done store.Shards
	covered = n.await(time.Duration(n.engine.Settings().RequestMillis)*time.Millisecond, func() bool {
		var asking sync.WaitGroup
		for _, m := range n.definitions.currentTopology().Members {
			asking.Go(func() {
				shards, err := readAnswer(n.call(m.ID, service, request, callTimeout))
				mu.Lock()
				defer mu.Unlock()
				done, refusal = done|shards, cmp.Or(refusal, err)
			})
		}
		asking.Wait()
		return done == store.AllShards || refusal != nil
	})
	return covered && refusal == nil, refusal
}

// tellOthers calls ask for each other member until it succeeds, or the cluster takes that member to have failed.
func (n *Node) tellOthers(ask func(member uint64) bool) error {
	const detection = 5 * time.Second // for a member's death to be noticed, beside an election
	timeout := detection + time.Duration(n.engine.Settings().RequestMillis)*time.Millisecond
	others := n.Others()
	told := inParallel(others, func(member uint64) bool {
		return n.await(timeout, func() bool {
			m := n.definitions.currentTopology().Member(member)
			return ask(member) || m == nil || m.Health != topology.Alive
		})
	})
	if at := slices.Index(told, false); at >= 0 {
		return resp.Error(fmt.Sprintf("UNCERTAIN member %d has not answered: the command holds on those that have", others[at]))
	}
	return nil
}

// answerOnce serves one request from askLeaders.
func answerOnce(s *peer.Stream, answer func(request []byte) (store.Shards, error)) peer.Receiver {
	return replyOnce(s, func(request []byte) []byte {
		shards, err := answer(request)
		var refusal resp.Error
		if err != nil {
			refusal = command.ReplyFor(err)
		}
		return codec.Record(nil).Int(int64(shards)).Text(string(refusal))
	})
}

// replyOnce serves one call: it runs reply on a new goroutine, and sends back the result.
func replyOnce(s *peer.Stream, reply func(request []byte) []byte) peer.Receiver {
	return receiveOnce(func(request []byte) {
		if request != nil {
			go func() { s.Send(reply(request)) }()
		}
	})
}

// readAnswer decodes what answerOnce sent. A nil message, from a member that did not reply, covers no shards.
func readAnswer(message []byte) (store.Shards, error) {
	r := codec.Read(message)
	shards, refusal := store.Shards(r.Int()), resp.Error(r.Text())
	if refusal != "" {
		return 0, refusal
	}
	return shards, nil
}

// receiveOnce is a peer.Receiver that is given nil when its stream is closed.
type receiveOnce func(message []byte)

func (r receiveOnce) Receive(message []byte) { r(message) }
func (r receiveOnce) Closed()                { r(nil) }

// callTimeout is longer than a healthy member takes to answer any call.
const callTimeout = 3 * time.Second

// call returns a member's one reply, or nil if there is none in time: a link can be up while the member's groups are stuck.
func (n *Node) call(member uint64, service peer.Service, request []byte, timeout time.Duration) []byte {
	replies := make(chan []byte, 2)
	stream := n.openControl(member, service, receiveOnce(func(reply []byte) { replies <- reply }))
	if stream == nil {
		return nil
	}
	defer stream.Close()
	stream.Send(request)
	select {
	case reply := <-replies:
		return reply
	case <-time.After(timeout):
		return nil
	}
}

// openControl starts a stream on the Control link to a member, or returns nil while there is none.
func (n *Node) openControl(member uint64, service peer.Service, r peer.Receiver) *peer.Stream {
	if link := n.mesh.Link(member, peer.Control); link != nil {
		return link.Open(service, r)
	}
	return nil
}
