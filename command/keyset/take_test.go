package keyset_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	"gridis/command/commandtest"
)

func TestBlockedTakersAreServedOldestFirstWhateverTheyAskFor(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		server := commandtest.Start(t)
		writer := server.Connect()
		var takers []*commandtest.Conn
		for _, example := range []string{`{"kind":"b"}`, `{"kind":"a","n":{"$gt":5}}`, `{"kind":{"$in":["a","c"]}}`, `{"kind":"a"}`, "ALL", `{"n":4}`} {
			c := server.Connect()
			c.Send("KEYSET.TAKE", "job:<id>", example, "BLOCK", "0")
			synctest.Wait()
			takers = append(takers, c)
		}
		writer.Expect("MULTI", "+OK")
		for n := range 5 {
			writer.Expect(fmt.Sprintf("HSET job:%d kind a n %d", n, n), "+QUEUED")
		}
		writer.Do("EXEC")
		writer.Expect("HSET job:9 kind a n 9", "2")
		writer.Expect("HSET job:10 kind b", "1")
		for i, want := range []string{"job:10", "job:9", "job:0", "job:1", "job:2", "job:4"} {
			if got := commandtest.Render(takers[i].Receive()); !commandtest.Matches(`[["`+want+`"…`, got) {
				t.Errorf("taker %d got %s, and not %s", i, got, want)
			}
		}
		writer.Expect("KEYS *", `["job:3"]`)
	})
}
