package keyset_test

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"gridis/command/commandtest"
)

func TestKeyOnlyKeysetsFindOnlyTheirOwnKeys(t *testing.T) {
	c := connect(t, commandtest.Start(t))
	c.do("KEYSET.CREATE", "seats", "seat:<venue>:<row>:<n:int>")
	c.do("KEYSET.CREATE", "doors", "door:<venue>:<name>")
	for _, venue := range []string{"hall", "club"} {
		c.do("KEYSET.ADD", "seats", "KEYONLY", `{"venue":"`+venue+`","row":"a","n":1}`, `{"venue":"`+venue+`","row":"b","n":2}`)
		c.do("KEYSET.ADD", "doors", "KEYONLY", `{"venue":"`+venue+`","name":"north"}`)
	}
	expectKeys(t, "seats", sorted(c.texts("KEYSET.QBE", "seats", `{"venue":"hall","row":"*","n":"*"}`)), []string{"seat:hall:a:1", "seat:hall:b:2"})
	expectKeys(t, "doors", c.texts("KEYSET.QBE", "doors", `{"venue":"hall","name":"*"}`), []string{"door:hall:north"})
}

func TestUIDsArePagedLoadedAndLeased(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		c := connect(t, commandtest.Start(t))
		c.do("KEYSET.CREATE", "docs", "doc:<id:uid>", "INDEX", "kind")
		var generated []string
		for n := range 95 {
			generated = append(generated, c.texts("KEYSET.ADD", "docs", "PX", "1000", fmt.Sprintf(`{"kind":"memo","n":%d}`, n))...)
			time.Sleep(time.Duration(n%2) * time.Millisecond)
		}
		expectKeys(t, "generated UIDs sort by time", generated, slices.Compact(sorted(generated)))
		c.Expect(`KEYSET.ADD docs PX 1000 '{"id":"mine","kind":"plan"}'`, `["doc:mine"]`)
		c.Expect(`KEYSET.ADD docs '{"id":"mine","kind":"memo"}'`, `-EXISTS …`)

		memos := sorted(c.pages([]string{"KEYSET.QBE", "docs", `{"kind":"memo"}`}, "20", func() {}))
		expectKeys(t, "pages", memos, generated)
		n := 0
		for keys := range slices.Chunk(memos, 10) {
			for _, entry := range c.do(append([]string{"KEYSET.MGET", "docs"}, keys...)...).Items {
				if got := string(field(entry, "n").Text); got != strconv.Itoa(n) {
					t.Fatalf("entry %d has n = %q", n, got)
				}
				n++
			}
		}

		c.do("PEXPIRE", "doc:mine", "5000")
		time.Sleep(1001 * time.Millisecond)
		c.Expect(`KEYSET.QBE docs '{"kind":{"$exists":true}}'`, `["doc:mine"]`)
	})
}

func TestParentsAreFoundByTheirChildren(t *testing.T) {
	c := connect(t, commandtest.Start(t))
	c.do("KEYSET.CREATE", "parents", "parent:<id:int>")
	c.do("KEYSET.CREATE", "children", "child:<id:uid>", "REFERENCE", "parent", "parents")
	for parent := range 10 {
		c.do("KEYSET.ADD", "parents", fmt.Sprintf(`{"id":%d}`, parent))
		for child := range 10 {
			c.do("KEYSET.ADD", "children", fmt.Sprintf(`{"parent":%d,"value":%d}`, parent, child*(1+parent%2*9)))
		}
	}
	c.Expect(`KEYSET.QBE parents '{"$has":[{"children":{"value":1}},{"children":{"value":2}}]}' SORTBY id`,
		`["parent:0", "parent:2", "parent:4", "parent:6", "parent:8"]`)
}

func TestEachEntryIsTakenOnce(t *testing.T) {
	const workers, entries = 8, 10_000
	s := commandtest.Start(t)
	producer := connect(t, s)
	producer.do("KEYSET.CREATE", "jobs", "job:<id:uid>", "INDEX", "state")

	taken := make(chan string, 2*entries)
	var running sync.WaitGroup
	for range workers {
		worker := connect(t, s)
		running.Go(func() {
			for {
				row := worker.Do("KEYSET.TAKE", "jobs", `{"state":"ready"}`, "BLOCK", "0").Items[0]
				if field(row.Items[1], "stop").Text != nil {
					return
				}
				taken <- string(row.Items[0].Text)
			}
		})
	}
	var added, got []string
	for len(added) < entries {
		batch := slices.Repeat([]string{`{"state":"ready"}`}, min(1+len(added)%23, entries-len(added)))
		added = append(added, producer.texts(append([]string{"KEYSET.ADD", "jobs"}, batch...)...)...)
	}
	for range entries {
		select {
		case key := <-taken:
			got = append(got, key)
		case <-time.After(30 * time.Second):
			t.Fatalf("the workers stopped after %d entries", len(got))
		}
	}
	for range workers {
		producer.do("KEYSET.ADD", "jobs", `{"state":"ready","stop":1}`)
	}
	running.Wait()
	expectKeys(t, "taken", sorted(got), added)
	if len(taken) > 0 {
		t.Errorf("%d entries were taken again", len(taken))
	}
	producer.Expect("DBSIZE", "0")
}

func TestWritesRenewAModifiedPolicyAndReadsDoNot(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		c := connect(t, commandtest.Start(t))
		c.do("KEYSET.CREATE", "sessions", "session:<id>", "EXPIRY", "MODIFIED", "10000")
		c.do("SET", "session:1", "a")
		c.Expect("PTTL session:1", "10000")
		time.Sleep(4 * time.Second)
		c.do("GET", "session:1")
		c.Expect("PTTL session:1", "6000")
		c.do("SET", "session:1", "b")
		c.Expect("PTTL session:1", "10000")
		time.Sleep(10001 * time.Millisecond)
		c.Expect("GET session:1", "nil")
	})
}
