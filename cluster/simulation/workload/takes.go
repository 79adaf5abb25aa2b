package workload

import "math/rand/v2"

// takes adds entries to an indexed keyset, and takes them by example. Each goes to one taker, and the index finds the rest.
var takes = Workload{Name: "takes", Start: func(r *Run, c *Client) func(*Client) {
	const example = `{"kind":"chore"}`
	jobs := newItems(r, "job")
	c.Must("KEYSET.CREATE", "jobs", "job:<id>", "INDEX", "kind")
	r.Repeat(func(c *Client, luck *rand.Rand) {
		if luck.IntN(2) == 0 {
			id := r.Unique()
			jobs.add("job:"+id, c.Do("KEYSET.ADD", "jobs", `{"id":`+id+`,"kind":"chore"}`).Outcome)
			return
		}
		reply := c.Do("KEYSET.TAKE", "jobs", example, "BLOCK", "100")
		jobs.removal(reply.Outcome)
		for _, entry := range reply.Items {
			jobs.find(string(entry.Items[0].Text))
		}
	})
	return func(c *Client) {
		rest := c.Must("KEYSET.QBE", "jobs", example).Strings()
		if keys := c.Must("KEYS", "job:*").Items; len(keys) != len(rest) {
			r.Failf("there are %d jobs, and the index finds %d", len(keys), len(rest))
		}
		jobs.find(rest...)
		jobs.check()
	}
}}
