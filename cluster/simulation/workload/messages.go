package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"
)

// messages publishes through every member, and listens on every member. Messages may be lost in a fault, but a
// listener gets none twice, and those of one connection in order. With no fault, it gets each.
var messages = Workload{Name: "messages", Start: func(r *Run, _ *Client) func(*Client) {
	var mu sync.Mutex
	type hearing struct {
		listener  *Client
		publisher string
	}
	heard := map[hearing]int{}
	r.Repeat(func(c *Client, _ *rand.Rand) {
		if c.connect() {
			c.exchange([]string{"PUBLISH", "news", fmt.Sprintf("%d.%d %s", c.number, c.Connections, r.Unique())})
		}
	})
	r.Repeat(func(c *Client, _ *rand.Rand) {
		if !c.connected() && !c.Do("SUBSCRIBE", "news").OK() {
			c.Close()
		}
		for message, more := c.Receive(time.Millisecond); more; message, more = c.Receive(time.Millisecond) {
			publisher, text, _ := strings.Cut(string(message.Items[2].Text), " ")
			n, _ := strconv.Atoi(text)
			mu.Lock()
			if last := heard[hearing{c, publisher}]; n <= last {
				r.Failf("client %d heard message %d after %d, from the same connection", c.number, n, last)
			}
			heard[hearing{c, publisher}] = n
			mu.Unlock()
		}
	})
	return func(*Client) {
		r.EachMember(func(listener *Client) {
			listener.Must("SUBSCRIBE", "last")
			r.EachMember(func(publisher *Client) {
				text := r.Unique()
				publisher.Must("PUBLISH", "last", text)
				if message, came := listener.Receive(patience); !came || string(message.Items[2].Text) != text {
					r.Failf("with no fault, a message through %s did not reach %s", publisher.address, listener.address)
				}
			})
		})
	}
}}
