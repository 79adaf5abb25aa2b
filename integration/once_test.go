package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func TestATimerRunsOnceForEachDueTimeThroughKills(t *testing.T) {
	const interval = 50
	dir, luck := t.TempDir(), rand.New(rand.NewPCG(*crashSeed, 0))
	p := start(t, "--dir", dir)
	first := p.Connect().Do("TIMER.SET", "tick", "EVERY", strconv.Itoa(interval), "MISSED", "ALL", "DO", "INCR", "n").N
	for range *kills {
		time.Sleep(time.Duration(luck.IntN(120)) * time.Millisecond)
		if luck.IntN(3) == 0 {
			p.Connect().Do("BGSAVE")
		}
		p.kill()
		time.Sleep(time.Duration(luck.IntN(120)) * time.Millisecond)
		p = start(t, "--dir", dir)
	}
	// The server may run the timer at any moment, so n must lie between the due times before and after it is read.
	c := p.client(t, noRetries)
	dueBy := func(moment time.Time) int64 { return (moment.UnixMilli()-first)/interval + 1 }
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		before := dueBy(time.Now())
		n, _ := c.Get(t.Context(), "n").Int64()
		if n > dueBy(time.Now()) || time.Since(began) > 20*time.Second {
			t.Fatalf("n is %d after %d due times", n, dueBy(time.Now()))
		}
		if n == before && n == dueBy(time.Now()) && time.Since(began) > 3*interval*time.Millisecond {
			return
		}
	}
}

// view is a reader's copy of a keyset of hashes.
type view struct {
	cursor  string
	entries map[string]map[string]string
	events  int
}

// follow reads once. Each event must start from the entry as the view has it, so none can be missed or repeated.
func (v *view) follow(t *testing.T, c *redis.Client, count int) (events int, err error) {
	reply, err := c.Do(t.Context(), "EVENTS.READ", "__map__:items", v.cursor, "COUNT", count, "BLOCK", 5).Slice()
	if err != nil {
		return 0, err
	}
	for _, text := range reply[1].([]any) {
		var event struct {
			Type, Key string
			Old, New  map[string]string
		}
		if err := json.Unmarshal([]byte(text.(string)), &event); err != nil || event.Type == "gap" || !maps.Equal(event.Old, v.entries[event.Key]) {
			t.Errorf("with the entry as %v came %s (%v)", v.entries[event.Key], text, err)
		}
		v.entries[event.Key] = event.New
		if event.New == nil {
			delete(v.entries, event.Key)
		}
		events++
	}
	v.cursor, v.events = reply[0].(string), v.events+events
	return events, nil
}

func changeAnItem(t *testing.T, c *redis.Client, luck *rand.Rand) error {
	key := func() string { return fmt.Sprint("item:", luck.IntN(40)) }
	writes := [][]any{
		{"HSET", key(), "colour", luck.IntN(5)}, {"HINCRBY", key(), "stock", 1}, {"HINCRBY", key(), "sold", 2},
		{"HDEL", key(), "colour"}, {"DEL", key(), key()}, {"PEXPIRE", key(), 1 + luck.IntN(30)}, {"COPY", "item:0", fmt.Sprint("item:", 1+luck.IntN(9)), "REPLACE"},
	}
	return c.Do(t.Context(), writes[luck.IntN(len(writes))]...).Err()
}

func TestAReaderRebuildsAKeysetThroughRestarts(t *testing.T) {
	dir, luck := t.TempDir(), rand.New(rand.NewPCG(*crashSeed, 0))
	v := &view{cursor: "0", entries: map[string]map[string]string{}}
	p := start(t, "--dir", dir)
	p.Connect().Expect("KEYSET.CREATE items item:<id> JOURNAL 256mb", "+OK")
	for range *kills {
		var clients sync.WaitGroup
		for range 2 {
			c, own := p.client(t, noRetries), rand.New(rand.NewPCG(luck.Uint64(), 0))
			clients.Go(func() {
				for changeAnItem(t, c, own) == nil {
					continue
				}
			})
		}
		own := rand.New(rand.NewPCG(luck.Uint64(), 0))
		clients.Go(func() {
			for err := error(nil); err == nil; {
				c := p.client(t, noRetries)
				for reads := 1 + own.IntN(20); reads > 0 && err == nil; reads-- {
					_, err = v.follow(t, c, 1+own.IntN(100))
				}
				_ = c.Close()
			}
		})
		time.Sleep(time.Duration(luck.IntN(40)) * time.Millisecond)
		if luck.IntN(2) == 0 {
			p.Connect().Do("BGSAVE")
		}
		time.Sleep(time.Duration(luck.IntN(40)) * time.Millisecond)
		p.kill()
		clients.Wait()
		p = start(t, "--dir", dir)
	}

	c, want := p.client(t, noRetries), map[string]map[string]string{}
	for id := range 40 {
		key := fmt.Sprint("item:", id)
		c.Persist(t.Context(), key)
		if fields := c.HGetAll(t.Context(), key).Val(); len(fields) > 0 {
			fields["id"], want[key] = strconv.Itoa(id), fields
		}
	}
	for more := true; more; {
		events, err := v.follow(t, c, 1000)
		more = events > 0
		if err != nil {
			t.Fatal(err)
		}
	}
	if !maps.EqualFunc(v.entries, want, maps.Equal) || v.events == 0 {
		t.Errorf("after %d events the reader has\n%v\nand the server\n%v", v.events, v.entries, want)
	}
}
