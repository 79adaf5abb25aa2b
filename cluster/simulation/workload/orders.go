package workload

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
)

// orders stores an entry together with the timer that will ship it, and cancels some of them again. At any moment an
// order has both its entry and its timer, or has been shipped, or is not there.
var orders = Workload{Name: "orders", Crosses: true, Start: func(r *Run, c *Client) func(*Client) {
	b := &orderBook{run: r, placed: map[string]Outcome{}, cancelled: map[string]Outcome{}}
	r.RepeatAny(c, b.place, b.cancel, func(c *Client, luck *rand.Rand) { b.look(c, b.recent(luck)) })
	return b.check
}}

type orderBook struct {
	run *Run

	mu                sync.Mutex
	ids               []string
	placed, cancelled map[string]Outcome
}

func (b *orderBook) place(c *Client, luck *rand.Rand) {
	const script = `redis.call('HSET', KEYS[1], 'n', 1) return redis.call(unpack(ARGV))`
	id := b.run.Unique()
	key := "order:" + id
	timer := []string{"TIMER.SET", key, "AFTER", strconv.Itoa(1 + luck.IntN(1000)), "DO", "RENAME", key, "shipped:" + id}
	b.mu.Lock()
	b.ids = append(b.ids, id)
	b.mu.Unlock()
	var reply Reply
	if luck.IntN(2) == 0 {
		reply = c.Multi([]string{"HSET", key, "n", "1"}, timer)
	} else {
		reply = c.Do(eval(script, []string{key}, timer...)...)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.placed[id] = reply.Outcome
}

// recent picks an order whose timer may be about to run, or to be set.
func (b *orderBook) recent(luck *rand.Rand) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ids[len(b.ids)-1-luck.IntN(min(len(b.ids), 8))]
}

func (b *orderBook) cancel(c *Client, luck *rand.Rand) {
	id := b.recent(luck)
	reply := c.Multi([]string{"TIMER.DEL", "order:" + id}, []string{"DEL", "order:" + id})
	if reply.OK() && reply.Items[0].N != reply.Items[1].N {
		b.run.Failf("cancelling order %s deleted %d timers and %d entries", id, reply.Items[0].N, reply.Items[1].N)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if reply.OK() && reply.Items[1].N == 1 || reply.Outcome == Unknown {
		b.cancelled[id] = reply.Outcome
	}
}

// look reports whether an order is there, shipped or not.
func (b *orderBook) look(c *Client, id string) bool {
	reply := c.Multi([]string{"EXISTS", "order:" + id}, []string{"TIMER.GET", "order:" + id}, []string{"EXISTS", "shipped:" + id})
	if !reply.OK() {
		return false
	}
	hasEntry, hasTimer, isShipped := reply.Items[0].N == 1, !reply.Items[1].IsNull(), reply.Items[2].N == 1
	if hasEntry != hasTimer || hasEntry && isShipped {
		b.run.Failf("at [%d,%d] order %s has an entry: %t, a timer: %t, and is shipped: %t", reply.Call, reply.Return, id, hasEntry, hasTimer, isShipped)
	}
	return hasEntry || isShipped
}

func (b *orderBook) check(c *Client) {
	for _, id := range slices.Sorted(maps.Keys(b.placed)) {
		placed := b.placed[id]
		cancelled, mayBeCancelled := b.cancelled[id]
		switch isThere := b.look(c, id); {
		case isThere && (placed == NotRun || mayBeCancelled && cancelled == Acknowledged):
			b.run.Failf("order %s is there, though it was refused or cancelled", id)
		case !isThere && placed == Acknowledged && !mayBeCancelled:
			b.run.Failf("order %s was acknowledged and is lost", id)
		}
	}
	// A timer whose run a fault has failed is kept, and the others would go on writing.
	for _, timer := range c.Must("KEYS", "order:*").Strings() {
		c.Must("TIMER.DEL", timer)
	}
}
