package workload

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// keysets defines keysets and at once uses them through another member, and drops some again.
// Every entry that is written after a keyset's creation must be in its index, and in its journal.
var keysets = Workload{Name: "keysets", Start: func(r *Run, c *Client) func(*Client) {
	const most = 16
	var created atomic.Int64
	var kept sync.Map // by keyset, its keys
	create := func(c *Client, luck *rand.Rand) {
		name := "set" + r.Unique()
		if !c.Do("KEYSET.CREATE", name, name+":<id>", "INDEX", "n", "JOURNAL", "1mb").OK() {
			return
		}
		created.Add(1)
		other := r.AnyClient(luck)
		defer other.Close()
		var keys []string
		for i := range 3 {
			if key := name + ":" + strconv.Itoa(i); other.Do("HSET", key, "n", "1").OK() {
				keys = append(keys, key)
			}
		}
		checkKeyset(r, other.Do, name, keys)
		if luck.IntN(3) > 0 || c.Do("KEYSET.DROP", name).Outcome == NotRun {
			kept.Store(name, keys)
		}
	}
	create(c, r.luck)
	r.Repeat(func(c *Client, luck *rand.Rand) {
		if luck.IntN(16) == 0 && created.Load() < most {
			create(c, luck)
		}
	})
	return func(c *Client) {
		for name, keys := range kept.Range {
			checkKeyset(r, c.Must, name.(string), keys.([]string))
		}
	}
}}

func checkKeyset(r *Run, send func(...string) Reply, name string, keys []string) {
	found := send("KEYSET.QBE", name, `{"n":1}`)
	if found.OK() && slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(found.Strings(), key) }) {
		r.Failf("%q were written, and the index of %s has %q", keys, name, found.Strings())
	}
	if events := send("EVENTS.READ", "__map__:"+name, "0"); events.OK() && len(events.Items[1].Items) < len(keys) {
		r.Failf("%q were written, and the journal of %s has %d events", keys, name, len(events.Items[1].Items))
	}
}
