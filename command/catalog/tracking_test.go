package catalog_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"gridis/command"
	"gridis/command/commandtest"
	"gridis/resp"
)

// cachingClient keeps the replies of DUMP until they are invalidated.
type cachingClient struct {
	*commandtest.Conn
	noLoop bool
	cached map[string]string
}

func (c *cachingClient) do(words ...string) resp.Value {
	for c.Send(words...); ; {
		v := c.Receive()
		if v.Type != resp.TypePush {
			return v
		}
		if v.Items[1].IsNull() {
			clear(c.cached)
		}
		for _, key := range v.Items[1].Items {
			delete(c.cached, string(key.Text))
		}
	}
}

// transact reads some of the requests' keys before each request, and some after it.
func (c *cachingClient) transact(w *workload, requests []request) {
	var onReply []func(resp.Value)
	read := func(keys []string) {
		for _, key := range keys {
			if w.IntN(2) == 0 {
				c.do("DUMP", key)
				onReply = append(onReply, func(v resp.Value) { c.cached[key] = string(v.Text) })
			}
		}
	}
	c.do("MULTI")
	for _, r := range requests {
		read(r.keys())
		c.do(r.words...)
		onReply = append(onReply, func(resp.Value) { c.forgetOwnWrite(r) })
		read(r.keys())
	}
	for i, v := range c.do("EXEC").Items {
		onReply[i](v)
	}
}

func (c *cachingClient) forgetOwnWrite(r request) {
	if c.noLoop && r.is(command.Write|command.MayReplicate) {
		for _, key := range r.keys() {
			delete(c.cached, key)
		}
	}
}

func TestATrackingClientHoldsNothingStale(t *testing.T) {
	eachWorkload(t, func(t *testing.T, w *workload) {
		for _, mode := range []string{"ON", "ON NOLOOP", "ON BCAST", "ON BCAST NOLOOP"} {
			commandtest.WithFakeClock(t, func(t *testing.T) { checkTracking(t, w, mode) })
		}
	})
}

func checkTracking(t *testing.T, w *workload, mode string) {
	s := commandtest.Start(t, w.flags...)
	other := connect3(s)
	c := &cachingClient{Conn: connect3(s), noLoop: strings.Contains(mode, "NOLOOP"), cached: map[string]string{}}
	c.Expect("CLIENT TRACKING "+mode, "+OK")
	for step, compared := 1, 0; step <= *steps/20 || compared == 0; step++ {
		switch w.IntN(10) {
		case 0:
			time.Sleep(time.Duration(1+w.IntN(10)) * 200 * time.Millisecond)
		case 1, 2, 3, 4:
			c.transact(w, []request{w.next(), w.next(), w.next()}[w.IntN(3):])
		default:
			w.next().send(other)
		}
		actual := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(c.cached)) {
			actual[key] = string(other.Do("DUMP", key).Text)
		}
		c.do("PING")
		for key, cached := range c.cached {
			compared++
			if cached != actual[key] {
				t.Fatalf("TRACKING %s, step %d: %q is stale %s", mode, step, key, w.history())
			}
		}
	}
}
