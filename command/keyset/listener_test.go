package keyset_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/query"
	"gridis/query/example"
	"gridis/store"
)

// recorder writes each transition as a line. A star marks a state that matches its example.
type recorder struct {
	examples *example.Set
	lines    chan string
}

func (r *recorder) Interest(*query.Keyset) (*example.Set, bool) { return r.examples, true }

func (*recorder) MaxStateBytes() int { return 1000 }

func (r *recorder) Defined(*store.Tx, string, *query.Keyset) {}

func (r *recorder) Changed(_ *store.Tx, transitions []query.Transition) {
	for _, t := range transitions {
		r.lines <- fmt.Sprintf("%s %d/%s %s>%s", t.Cause, t.DB, t.Key, describe(t.Before), describe(t.After))
	}
}

func describe(s query.State) (text string) {
	for name, value := range s.Attributes.All() {
		text += fmt.Sprintf("(%s %s)", name, value)
	}
	if s.Truncated {
		text += "(cut)"
	}
	if s.Matches(0) {
		text += "*"
	}
	return text
}

func TestAListenerHearsOfEachEntryOncePerTransaction(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		e, err := example.Parse([]byte(`{"n":{"$gt":1}}`), example.Rules{MaxBytes: 100, MaxDepth: 2})
		if err != nil {
			t.Fatal(err)
		}
		s := commandtest.StartWith(t, engine.Options{Table: tableWith()})
		r := &recorder{example.NewSet([]*example.Example{e}), make(chan string, 100)}
		s.Engine.Tenants.Default().Keysets.Listen(r)
		c := connect(t, s)
		for _, step := range [][2]string{
			{"KEYSET.CREATE ks k:*", "cleared 0/ >"},
			{"HSET k:1 n 1", "inserted 0/k:1 >(n 1)"},
			{"HSET other n 1", ""},
			{"BATCH HSET k:1 n 5 ; HSET k:1 n 2 ; SET k:2 x ; DEL k:2 ;", "updated 0/k:1 (n 1)>(n 2)*"},
			{"BATCH ( HSET k:1 n 9 ; FLUSHDB ; SET k:3 x )", ""},
			{"BATCH HSET k:1 n 3 ( SWAPDB 0 1 ) HSET k:1 n 4 ;", "updated 0/k:1 (n 2)*>(n 4)*"},
			{"RENAME k:1 k:2", "deleted 0/k:1 (n 4)*>, inserted 0/k:2 >(n 4)*"},
			{"PEXPIRE k:2 1", ""},
			{"SET k:2 x", "expired 0/k:2 (n 4)*>, inserted 0/k:2 >($value x)"},
			{"HSET k:3 n 2 big " + strings.Repeat("x", r.MaxStateBytes()), "inserted 0/k:3 >(cut)*"},
			{"BATCH DEL k:2 ; FLUSHALL ; SET k:2 y ;", "deleted 0/k:2 ($value x)>, cleared 0/ >, inserted 0/k:2 >($value y)"},
		} {
			c.do(strings.Fields(step[0])...)
			var got []string
			for len(r.lines) > 0 {
				got = append(got, <-r.lines)
			}
			if strings.Join(got, ", ") != step[1] {
				t.Errorf("%.60s\n got: %s\nwant: %s", step[0], strings.Join(got, ", "), step[1])
			}
			time.Sleep(2 * time.Millisecond)
		}
	})
}
