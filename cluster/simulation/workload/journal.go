package workload

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
)

// journal writes to a keyset, and follows its journal with one cursor through one member after another.
// The reader must get each change once, those of a key in order, and end with what the keys hold.
var journal = Workload{Name: "journal", Start: func(r *Run, c *Client) func(*Client) {
	c.Must("KEYSET.CREATE", "notes", "note:<id>", "JOURNAL", "64mb")
	reader := &journalReader{run: r, cursor: "0", latest: map[string]string{}, changes: newItems(r, "the event of change")}
	r.Repeat(func(c *Client, luck *rand.Rand) {
		n := r.Unique()
		reader.changes.add(n, c.Do("HSET", "note:"+strconv.Itoa(luck.IntN(8)), "n", n).Outcome)
	})
	r.RepeatOnce(func(_ *Client, luck *rand.Rand) {
		c := r.AnyClient(luck)
		defer c.Close()
		reader.read(c.Do, "BLOCK", "100")
	})
	return func(c *Client) {
		for reader.read(c.Must) > 0 {
		}
		reader.changes.check()
		for _, key := range slices.Sorted(maps.Keys(reader.latest)) {
			if held := textOf(c.Must("HGET", key, "n")); held != reader.latest[key] {
				r.Failf("%s holds %s, and its last event has %s", key, held, reader.latest[key])
			}
		}
	}
}}

type journalReader struct {
	run     *Run
	cursor  string
	latest  map[string]string // by key
	changes *items
}

// read applies the next events, and counts them.
func (jr *journalReader) read(send func(...string) Reply, options ...string) int {
	reply := send(append([]string{"EVENTS.READ", "__map__:notes", jr.cursor}, options...)...)
	if !reply.OK() || len(reply.Items) < 2 {
		return 0
	}
	jr.cursor = string(reply.Items[0].Text)
	for _, item := range reply.Items[1].Items {
		var event struct {
			DB       int
			Key      string
			Old, New struct{ N string }
		}
		err := json.Unmarshal(item.Text, &event)
		if event.DB != 0 {
			continue // another workload has flushed it
		}
		if err != nil || event.New.N == "" || event.Old.N != jr.latest[event.Key] {
			jr.run.Failf("after the value %q, the journal has %s", jr.latest[event.Key], item.Text)
		}
		jr.latest[event.Key] = event.New.N
		jr.changes.find(event.New.N)
	}
	return len(reply.Items[1].Items)
}
