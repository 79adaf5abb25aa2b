package workload

import (
	"math/rand/v2"
	"strconv"
	"time"

	"gridis/resp"
)

// tracking keeps caches in clients, by CLIENT TRACKING. Whatever has happened to leaders and links, a
// cache whose connection has lasted must in the end hold nothing that is out of date.
var tracking = Workload{Name: "tracking", Start: func(r *Run, _ *Client) func(*Client) {
	key := func(luck *rand.Rand) string { return "tracked:" + strconv.Itoa(luck.IntN(64)) }
	var caches []*clientCache
	for lane := range r.Lanes {
		cache := &clientCache{Client: r.newClient(lane)}
		cache.onPush, caches = cache.invalidate, append(caches, cache)
		r.repeatIn(lane, func(_ *Client, luck *rand.Rand) { cache.fetch(key(luck)) })
	}
	r.Repeat(func(c *Client, luck *rand.Rand) { c.Do("SET", key(luck), r.Unique()) })
	return func(c *Client) {
		for _, cache := range caches {
			cache.check(c)
			cache.Close()
		}
	}
}}

type clientCache struct {
	*Client
	tracks int // the number of the connection on which tracking is on
	values map[string]string
}

func (cc *clientCache) invalidate(push resp.Value) {
	if push.Items[1].IsNull() {
		clear(cc.values)
	}
	for _, key := range push.Items[1].Items {
		delete(cc.values, string(key.Text))
	}
}

func (cc *clientCache) fetch(key string) {
	if !cc.connect() {
		return
	}
	if cc.tracks != cc.Connections {
		cc.values = map[string]string{}
		if cc.exchange([]string{"HELLO", "3"}, []string{"CLIENT", "TRACKING", "ON"})[1].OK() {
			cc.tracks = cc.Connections
		}
		return
	}
	// An invalidation may overtake the reply that it is about, so the key is entered first.
	cc.values[key] = ""
	reply := cc.exchange([]string{"GET", key})[0]
	if _, valid := cc.values[key]; valid && reply.OK() {
		cc.values[key] = textOf(reply)
	} else {
		delete(cc.values, key)
	}
}

func (cc *clientCache) check(c *Client) {
	cc.Receive(200 * time.Millisecond) // for the last invalidations
	if !cc.connected() || cc.tracks != cc.Connections {
		return
	}
	for key, value := range cc.values {
		if now := textOf(c.Must("GET", key)); now != value {
			cc.run.Failf("client %d was never told that %s has changed from %q to %q", cc.number, key, value, now)
		}
	}
}
