package workload

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// shuffles moves cards from pile to pile, one at a time and by renaming whole piles. Whoever reads all the piles at
// once must find each card once.
var shuffles = Workload{Name: "shuffles", Crosses: true, Start: func(r *Run, c *Client) func(*Client) {
	piles, cards := []string{"pile:0", "pile:1", "pile:2", "pile:3", "pile:4"}, []string{"a", "b", "c", "d", "e", "f"}
	c.Must(append([]string{"RPUSH", piles[0]}, cards...)...)
	move := func(name string, arguments ...string) Step {
		return func(c *Client, luck *rand.Rand) {
			c.Expected = []string{"ERR no such key"}
			order := luck.Perm(len(piles))
			c.Do(append([]string{name, piles[order[0]], piles[order[1]]}, arguments...)...)
		}
	}
	// RENAME would overwrite a pile, so it goes round by a name that is free.
	swap := func(c *Client, luck *rand.Rand) {
		const script = `if redis.call('EXISTS', KEYS[1], KEYS[2]) < 2 then return end
redis.call('RENAME', KEYS[1], KEYS[3]) redis.call('RENAME', KEYS[2], KEYS[1]) redis.call('RENAME', KEYS[3], KEYS[2])`
		order := luck.Perm(len(piles))
		c.Do(eval(script, []string{piles[order[0]], piles[order[1]], "pile:aside:" + strconv.Itoa(luck.IntN(4))})...)
	}
	count := func(c *Client, _ *rand.Rand) {
		reply := c.Multi(each("LRANGE", piles, "0", "-1")...)
		var found []string
		for _, pile := range reply.Items {
			found = append(found, Reply{Value: pile}.Strings()...)
		}
		if reply.OK() && !slices.Equal(slices.Sorted(slices.Values(found)), cards) {
			r.Failf("the read at [%d,%d] found the cards %v", reply.Call, reply.Return, found)
		}
	}
	r.RepeatAny(c, move("BLMOVE", "RIGHT", "RIGHT", "0.3"))
	r.RepeatAny(c, move("LMOVE", "LEFT", "RIGHT"), move("RPOPLPUSH"), move("RENAMENX"), swap, count, count)
	return func(c *Client) { count(c, nil) }
}}
