package sweep_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing/synctest"
	"time"

	"gridis/command/commandtest"
	"gridis/resp"
)

// spareDB is the database to which samples move or copy keys.
const spareDB = 9

// A visit is one run of a sample by one route.
type visit struct {
	*world
	sample *sample
	route  *route
	caller *client
	began  time.Time
	heard  []resp.Value // what the route has taken from the listener
}

func (w *world) must(do func(...string) resp.Value, words ...string) {
	w.t.Helper()
	if reply := do(words...); reply.Type == resp.TypeError {
		w.t.Fatalf("%q: %s", words, reply.Text)
	}
}

func (w *world) logIn(s *commandtest.Server, r *route) *client {
	c, protocol := connect(s), "3"
	if r.resp2 {
		protocol = "2"
	}
	w.must(c.do, "HELLO", protocol, "AUTH", cmp.Or(r.user, "default"), password)
	if r.db != 0 {
		w.must(c.do, "SELECT", strconv.Itoa(r.db))
	}
	if r.tracking {
		w.must(c.do, "CLIENT", "TRACKING", "ON")
	}
	return c
}

// observe runs a sample, and leaves the world as it found it.
func (w *world) observe(s *sample, r *route) *observation {
	v := &visit{world: w, sample: s, route: r, caller: w.logIn(w.entry, r), began: time.Now()}
	defer v.caller.close()
	v.setScene()
	var waiter *client
	for _, st := range s.waiter {
		waiter = w.logIn(w.bystander, &route{db: r.db})
		defer waiter.close()
		waiter.send(st.words)
	}
	arrived(w.listener.replies)
	arrived(w.listener.invalidations)

	o, hitsBefore := new(observation), w.nearHits()
	for i, reply := range r.run(v, s.steps) {
		o.addReply(v, s.steps[i], reply)
	}
	o.readNear = w.nearHits() > hitsBefore
	o.addMessages(v, append(v.heard, arrived(w.listener.replies)...))
	o.add(invalidations, keysIn(arrived(w.listener.invalidations))...)
	o.add(ownInvalidations, keysIn(arrived(v.caller.invalidations))...)
	if waiter != nil {
		o.add(wakings, commandtest.Render(waiter.receive()))
	}
	for _, st := range s.after {
		o.add(data, v.render(st, w.inspector.Do(v.wordsOf(st)...)))
	}
	o.add(data, v.takeData()...)
	// What the deletions invalidate shows which keys the sample had the server track.
	o.add(trackedKeys, keysIn(arrived(v.caller.invalidations))...)
	return o
}

func (w *world) nearHits() int64 { return w.entry.Engine.Tenants.Default().Near().Stats().Hits }

func (v *visit) setScene() {
	v.must(v.inspector.Do, "SELECT", strconv.Itoa(v.route.db))
	for _, st := range v.sample.before {
		v.must(v.inspector.Do, v.wordsOf(st)...)
	}
	for _, key := range keysOf(v.sample.before...) {
		v.inspector.Do("STRLEN", key) // fills the near cache, whatever the key's type
		if v.route.tracking && v.sample.has(mayWrite) {
			v.caller.do("TYPE", key)
		}
	}
	for _, st := range v.sample.caller {
		v.must(v.caller.do, st.words...)
	}
}

// takeData describes all the keys, and deletes them.
func (v *visit) takeData() (lines []string) {
	for _, db := range slices.Compact([]int{0, v.route.db, spareDB}) {
		v.must(v.inspector.Do, "SELECT", strconv.Itoa(db))
		var keys []string
		for _, key := range commandtest.Sorted(v.inspector.Do("KEYS", "*")).Items {
			keys = append(keys, string(key.Text))
			lines = append(lines, fmt.Sprintf("db %s: %s", v.nameOfDB(db), v.relativeTimes(v.inspector.DumpKey(string(key.Text), true))))
		}
		if len(keys) > 0 {
			v.must(v.inspector.Do, append([]string{"DEL"}, keys...)...)
		}
	}
	return lines
}

func (v *visit) nameOfDB(db int) string {
	if db == v.route.db {
		return "$db"
	}
	return strconv.Itoa(db)
}

func (v *visit) wordsOf(st step) []string {
	words := slices.Clone(st.words)
	for i, word := range words {
		switch word {
		case "$db":
			words[i] = strconv.Itoa(v.route.db)
		case "$library":
			words[i] = library
		}
	}
	return words
}

func (v *visit) ask(st step) resp.Value { return v.exchange(v.wordsOf(st))[0] }

// exchange sends the caller's commands together, and returns a reply for each.
func (v *visit) exchange(commands ...[]string) (replies []resp.Value) {
	v.caller.send(commands...)
	for _, st := range v.sample.waker {
		synctest.Wait()
		v.must(v.inspector.Do, st.words...)
	}
	for range commands {
		replies = append(replies, v.caller.receive())
	}
	return replies
}

// keysIn lists the keys of some invalidations, once each, since the server may send them in any batches.
func keysIn(invalidations []resp.Value) (keys []string) {
	for _, batch := range invalidations {
		if batch.IsNull() {
			keys = append(keys, "(all)")
		}
		for _, key := range batch.Items {
			keys = append(keys, string(key.Text))
		}
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return strings.HasSuffix(key, paddingKey) })
}
