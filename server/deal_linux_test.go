package server_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"gridis/command/commandtest"
)

func TestConnectionsLoseNothingAsTheyMoveBetweenLoops(t *testing.T) {
	const loops, clients, rounds = 4, 6, 200
	s, front := serveOnLoops(t, loops)
	large := strings.Repeat("v", 300<<10)
	s.Connect().Do("SET", "large", large)
	var running sync.WaitGroup
	for client := range clients {
		c, publisher, name := s.Connect(), s.Connect(), strconv.Itoa(client)
		c.Do("HELLO", "3")
		c.Do("SUBSCRIBE", name)
		running.Go(func() {
			for round := range rounds {
				front.UseLoops(1 + (client+round)%loops)
				publisher.Send("PUBLISH", name, "m")
				c.Send("GET", "large")
				c.Send("INCR", name)
				awaited := map[string]bool{`>["message", "` + name + `", "m"]`: true, large: true, strconv.Itoa(round + 1): true}
				for range len(awaited) {
					reply := c.Receive()
					got := string(reply.Text)
					if len(got) != len(large) {
						got = commandtest.Render(reply)
					}
					if !awaited[got] {
						t.Errorf("in round %d came %.80s", round, got)
						return
					}
					delete(awaited, got)
				}
				publisher.Receive()
			}
		})
	}
	running.Wait()
}
