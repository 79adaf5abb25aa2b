package workload

import (
	"math/rand/v2"
	"slices"
)

// searches adds documents to a search index. One that has been acknowledged is found at once, by its word and by its vector, and at the end each is there once.
var searches = Workload{Name: "searches", Start: func(r *Run, c *Client) func(*Client) {
	memos := newItems(r, "memo")
	c.Must("FT.CREATE", "memos", "PREFIX", "1", "memo:", "SCHEMA", "text", "TEXT", "v", "VECTOR", "HNSW", "6", "TYPE", "UINT8", "DIM", "2", "DISTANCE_METRIC", "L2")
	r.Repeat(func(c *Client, luck *rand.Rand) {
		id := r.Unique()
		key, vector := "memo:"+id, string([]byte{byte(luck.IntN(256)), byte(luck.IntN(256))})
		added := c.Do("HSET", key, "text", "every word"+id, "v", vector)
		memos.add(key, added.Outcome)
		query := []string{"word" + id, "word" + id + "=>[KNN 1 @v $v]"}[luck.IntN(2)]
		if found := c.Do("FT.SEARCH", "memos", query, "NOCONTENT", "PARAMS", "2", "v", vector, "DIALECT", "2"); added.OK() && found.OK() && !slices.Contains(found.Strings(), key) {
			r.Failf("%s was added, and a search for %s gave %q", key, query, found.Strings())
		}
	})
	return func(c *Client) {
		memos.find(c.Must("FT.SEARCH", "memos", "every", "NOCONTENT", "LIMIT", "0", "1000000").Strings()[1:]...)
		memos.check()
	}
}}
