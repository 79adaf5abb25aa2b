package workload

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// documents adds to two containers of one large JSON document, at once. Its changes are logged by position, so a replica
// that missed or repeated one would show it in all that follow.
var documents = Workload{Name: "documents", Start: func(r *Run, c *Client) func(*Client) {
	const key = "document"
	added := newItems(r, "the element")
	c.Must("JSON.SET", key, "$", `{"padding":"`+strings.Repeat("p", 3000)+`","list":[],"names":{}}`)
	add := func(c *Client, _ *rand.Rand) {
		id := r.Unique()
		added.add(id, c.Multi([]string{"JSON.ARRINSERT", key, ".list", "0", id}, []string{"JSON.SET", key, ".names.n" + id, id}).Outcome)
	}
	add(c, nil)
	r.Repeat(add)
	return func(c *Client) {
		read := func(path string) []string {
			return strings.Split(strings.Trim(string(c.Must("JSON.GET", key, path).Text), "[]"), ",")
		}
		list, members := read("$.list[*]"), read("$.names.*")
		slices.Reverse(list)
		if !slices.Equal(list, members) {
			r.Failf("a document's array has %d elements, and its object other members", len(list))
		}
		added.find(list...)
		added.check()
	}
}}
