package workload

import "math/rand/v2"

// claims adds errands under ONCE, and sends each twice. Workers claim them, drop some, and record the rest as they acknowledge them.
// Each is recorded once.
var claims = Workload{Name: "claims", Start: func(r *Run, c *Client) func(*Client) {
	errands := newItems(r, "errand")
	c.Must("KEYSET.CREATE", "errands", "errand:<id>", "INDEX", "n")
	c.Must("PROCESSOR.DEPLOY", "finish", "if redis.call('KEYSET.ACK', entry.key, ARGV[1]) == 1 then redis.call('RPUSH', 'errands-done', entry.key) end")
	r.Repeat(func(c *Client, luck *rand.Rand) {
		if luck.IntN(3) == 0 {
			id := r.Unique()
			add := []string{"ONCE", "errand" + id, "PX", "86400000", "HINCRBY", "errand:" + id, "n", id}
			first, second := c.Do(add...), c.Do(add...)
			if first.OK() && second.OK() && first.N != second.N {
				r.Failf("a repeat of errand %s got %d, not %d", id, second.N, first.N)
			}
			if second.OK() || first.Outcome == NotRun {
				first = second
			}
			errands.add("errand:"+id, first.Outcome)
			return
		}
		for _, claim := range c.Do("KEYSET.CLAIM", "errands", "ALL", "300", "SORTBY", "n", "BLOCK", "100").Items {
			key, token := string(claim.Items[0].Text), string(claim.Items[2].Text)
			switch luck.IntN(6) {
			case 0: // the worker dies
			case 1:
				c.Do("KEYSET.RELEASE", key, token, "DELAY", "20")
			default:
				c.Do("INVOKE.TX", "finish", "1", key, token)
			}
		}
	})
	return func(c *Client) {
		errands.find(c.Must("LRANGE", "errands-done", "0", "-1").Strings()...)
		rest := c.Must("KEYSET.QBE", "errands", "ALL").Strings()
		errands.find(rest...)
		errands.check()
		r.Await("every claim to lapse", func() bool {
			c.Do("KEYSET.TAKE", "errands", "ALL", "LIMIT", "1000")
			left := c.Do("KEYSET.COUNT", "errands", "ALL")
			return left.OK() && left.N == 0
		})
	}
}}
