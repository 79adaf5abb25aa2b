package workload

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
)

// pops pushes in pipelines to one list, and pops from it with BLPOP. Each element is popped once, and a consumer
// gets those of one producer in the order in which they were sent.
var pops = Workload{Name: "pops", Start: func(r *Run, _ *Client) func(*Client) {
	pushed := newItems(r, "element")
	var mu sync.Mutex
	producers, consumed := map[string]*Client{}, map[*Client][]string{}
	r.Repeat(func(c *Client, luck *rand.Rand) {
		var pushes [][]string
		for range luck.IntN(3) {
			pushes = append(pushes, []string{"RPUSH", "queue", r.Unique()})
		}
		replies := c.Pipeline(pushes...)
		mu.Lock()
		defer mu.Unlock()
		for i, reply := range replies {
			pushed.add(pushes[i][2], reply.Outcome)
			if reply.OK() { // one of unknown outcome may arrive after later ones
				producers[pushes[i][2]] = c
			}
		}
	})
	r.Repeat(func(c *Client, luck *rand.Rand) {
		keys := []string{"queue:empty", "queue"}[luck.IntN(2):] // which may be in two partitions
		reply := c.Do(slices.Concat([]string{"BLPOP"}, keys, []string{"0.3"})...)
		pushed.removal(reply.Outcome)
		if reply.OK() && !reply.IsNull() {
			mu.Lock()
			defer mu.Unlock()
			consumed[c] = append(consumed[c], reply.Strings()[1])
		}
	})
	return func(c *Client) {
		rest := c.Must("LRANGE", "queue", "0", "-1").Strings()
		for _, elements := range consumed {
			pushed.find(elements...)
			checkOrder(r, slices.Concat(elements, rest), producers)
		}
		pushed.find(rest...)
		pushed.check()
	}
}}

func checkOrder(r *Run, elements []string, producers map[string]*Client) {
	last := map[*Client]int{}
	for _, element := range elements {
		producer := producers[element]
		n, _ := strconv.Atoi(element)
		if producer != nil && n < last[producer] {
			r.Failf("element %d came after %d, which its producer pushed later", n, last[producer])
		}
		last[producer] = n
	}
}
