package catalog_test

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gridis/command"
	"gridis/command/commandtest"
	"gridis/resp"
)

func TestRandomCommandsAgainstRedis(t *testing.T) {
	if !*withRedis {
		t.Skip("needs -redis")
	}
	eachWorkload(t, func(t *testing.T, w *workload) {
		ours, theirs := connect3(commandtest.Start(t, w.flags...)), connect3(commandtest.StartRedis(t, w.flags...))
		both := func(words ...string) { _, _ = ours.Do(words...), theirs.Do(words...) }
		for step := 1; step <= *steps; step++ {
			r := w.next()
			for unspecified(theirs, r) || strings.EqualFold(r.words[0], "DELIFEQ") { // which is Valkey's
				r = w.next()
			}
			got, want := r.send(ours), r.send(theirs)
			if a, b := promised(r, got), promised(r, want); a != b {
				t.Fatalf("step %d: replies differ %s%s", step, w.history(), commandtest.Contrast(a, b))
			}
			// The two have made different choices, or a stray number may have become a deadline that is near.
			diverged := r.is(command.Random) || r.spoiled && r.Spec != nil && strings.Contains(r.Spec.Syntax, "seconds")
			if r.is(command.Write) && diverged && got.Type != resp.TypeError {
				both(append([]string{"DEL"}, r.keys()...)...)
			}
			if step%100 == 0 {
				both("HELLO", "3")
				if difference := commandtest.Difference(dumpAll(ours, false), dumpAll(theirs, false)); difference != "" {
					t.Fatalf("step %d: data differs %s%s", step, w.history(), difference)
				}
				both("HELLO", strconv.Itoa(2+w.IntN(2)))
			}
		}
	}, "json") // a plain redis-server lacks that module
}

// promised is as much of a reply as the command promises.
func promised(r request, v resp.Value) string {
	switch {
	case r.is(command.Random) && v.Type != resp.TypeError && !v.IsNull() && v.N >= 0:
		return string(v.Type) + " of " + strconv.Itoa(len(v.Items))
	case r.is(command.Unordered):
		v = commandtest.Sorted(v)
	case isUnsortedSearch(r):
		v = commandtest.Sorted(commandtest.Respelled(v))
	case strings.HasPrefix(string(v.Text), "ERR wrong number of arguments"): // Redis names a module's command in capitals
		v.Text = bytes.ToLower(v.Text)
	case r.Spec != nil && slices.Contains([]string{"sorted-set", "geo", "vectorset"}, r.Spec.Family().Name):
		v = commandtest.Respelled(v)
	}
	return commandtest.Render(v)
}
