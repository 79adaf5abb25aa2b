package cluster

import (
	"cmp"
	"sync"
	"time"

	"gridis/cluster/peer"
	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
)

// This file asks a question that every partition, or every shard of a tenant, must answer, through whichever member can.

// askLeaders asks every member, again and again, until their answers have covered all 32, one has refused, or the time is up.
func (n *Node) askLeaders(service peer.Service, request []byte) (covered bool, refusal error) {
	var mu sync.Mutex
	var done store.Shards
	covered = n.await(time.Duration(n.engine.Settings().RequestMillis)*time.Millisecond, func() bool {
		var asking sync.WaitGroup
		for _, m := range n.definitions.currentTopology().Members {
			asking.Go(func() {
				shards, err := readAnswer(n.call(m.ID, service, request))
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

// answerOnce is the other end of askLeaders.
func answerOnce(s *peer.Stream, answer func(request []byte) (store.Shards, error)) peer.Receiver {
	return receiveOnce(func(request []byte) {
		if request == nil {
			return
		}
		go func() {
			shards, err := answer(request)
			var refusal resp.Error
			if err != nil {
				refusal = command.ReplyFor(err)
			}
			s.Send(codec.Record(nil).Int(int64(shards)).Text(string(refusal)))
		}()
	})
}

// readAnswer takes no answer for one that covers nothing.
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

// callTimeout is longer than a member that is well takes over any call.
const callTimeout = 3 * time.Second

// call returns a member's one reply, or nil if there is none in time: a link can be up while the member's groups are stuck.
func (n *Node) call(member uint64, service peer.Service, request []byte) []byte {
	link, replies := n.mesh.Link(member, peer.Control), make(chan []byte, 2)
	if link == nil {
		return nil
	}
	stream := link.Open(service, receiveOnce(func(reply []byte) { replies <- reply }))
	if stream == nil {
		return nil
	}
	defer stream.Close()
	stream.Send(request)
	select {
	case reply := <-replies:
		return reply
	case <-time.After(callTimeout):
		return nil
	}
}
