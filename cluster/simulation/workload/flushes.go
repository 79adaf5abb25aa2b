package workload

import (
	"math/rand/v2"
	"slices"

	"gridis/resp"
)

// flushes fills, empties and swaps two databases of its own. Each always has all of some keys, with one value, or none.
var flushes = Workload{Name: "flushes", Crosses: true, Start: func(r *Run, c *Client) func(*Client) {
	keys := []string{"north", "east", "south", "west"}
	inEither := func(c *Client, luck *rand.Rand, commands ...[]string) Reply {
		return c.Multi(slices.Concat([][]string{{"SELECT", []string{"1", "2"}[luck.IntN(2)]}}, commands, [][]string{{"SELECT", "0"}})...)
	}
	fill := func(c *Client, luck *rand.Rand) { inEither(c, luck, each("SET", keys, r.Unique())...) }
	empty := func(c *Client, luck *rand.Rand) { inEither(c, luck, []string{"FLUSHDB"}) }
	swap := func(c *Client, _ *rand.Rand) { c.Do("SWAPDB", "1", "2") }
	look := func(c *Client, luck *rand.Rand) {
		reply := inEither(c, luck, []string{"DBSIZE"}, append([]string{"MGET"}, keys...))
		if !reply.OK() {
			return
		}
		size, values := int(reply.Items[1].N), reply.Items[2].Items
		isAbsent := values[0].IsNull()
		differs := func(v resp.Value) bool { return string(v.Text) != string(values[0].Text) }
		if slices.ContainsFunc(values, differs) || isAbsent && size != 0 || !isAbsent && size != len(keys) {
			r.Failf("the read at [%d,%d] found %d keys, and the values %q", reply.Call, reply.Return, size, Reply{Value: reply.Items[2]}.Strings())
		}
	}
	r.RepeatAny(c, fill, fill, empty, swap, look, look, look)
	return func(c *Client) { look(c, r.luck) }
}}
