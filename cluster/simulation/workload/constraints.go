package workload

import (
	"math/rand/v2"
	"strconv"
)

// constraints writes parents and children with few names between them, so that most writes would break a rule. No transaction sees one broken.
var constraints = Workload{Name: "constraints", Start: func(r *Run, c *Client) func(*Client) {
	c.Must("KEYSET.CREATE", "teams", "team:<id>")
	c.Must("KEYSET.CREATE", "players", "player:<id>", "UNIQUE", "shirt", "REFERENCE", "team", "teams", "REQUIRED", "ONDELETE", "CASCADE")
	audit := func(c *Client) {
		reply := c.Multi(
			[]string{"KEYSET.COUNT", "player:<id>", "ALL"},
			[]string{"KEYSET.COUNT", "players", `{"$parent":{"teams":{}}}`},
			[]string{"KEYSET.AGGREGATE", "players", "ALL", "GROUPBY", "shirt", "COUNT"})
		if !reply.OK() {
			return
		}
		if all, inTeams, shirts := reply.Items[0].N, reply.Items[1].N, len(reply.Items[2].Items); inTeams != all || int64(shirts) != all {
			r.Failf("of %d players, %d have a team, and there are %d shirts", all, inTeams, shirts)
		}
	}
	r.Repeat(func(c *Client, luck *rand.Rand) {
		c.Expected = []string{"CONSTRAINT"}
		some := func(n int) string { return strconv.Itoa(luck.IntN(n)) }
		switch luck.IntN(8) {
		case 0:
			c.Do("DEL", "team:"+some(3))
		case 1, 2:
			c.Do("SET", "team:"+some(3), "")
		case 3:
			audit(c)
		default:
			c.Do("HSET", "player:"+some(12), "team", some(3), "shirt", some(6))
		}
	})
	return audit
}}
