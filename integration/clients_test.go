package integration

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
)

// result is what go-redis returns for a command.
type result[T comparable] interface {
	Result() (T, error)
	String() string
}

func expect[T comparable](t *testing.T, r result[T], want T) {
	t.Helper()
	if got, err := r.Result(); err != nil || got != want {
		t.Fatalf("%s; want %v", r, want)
	}
}

func inEachProtocol(t *testing.T, test func(*testing.T, *redis.Client)) {
	onEachTransport(t, func(t *testing.T, p *process) {
		for _, protocol := range []int{2, 3} {
			t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) { test(t, p.client(t, redis.Options{Protocol: protocol, DB: protocol})) })
		}
	})
}

func TestGoRedis(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, c *redis.Client) {
		ctx := t.Context()
		expect(t, c.Set(ctx, "k", "v", time.Hour), "OK")
		expect(t, c.Get(ctx, "k"), "v")
		if err := c.Get(ctx, "missing").Err(); !errors.Is(err, redis.Nil) {
			t.Fatalf("a missing key gave %v", err)
		}
		expect(t, c.HSet(ctx, "h", "a", 1, "b", 2), 2)
		if fields := c.HGetAll(ctx, "h"); fields.Val()["b"] != "2" {
			t.Fatal(fields)
		}
		if commands := c.Command(ctx); commands.Err() != nil || !commands.Val()["get"].ReadOnly {
			t.Fatal(commands.Err())
		}

		const keys = 5000
		pipeline := c.Pipeline()
		for i := range keys {
			pipeline.Set(ctx, "bulk:"+strconv.Itoa(i), i, 0)
		}
		if _, err := pipeline.Exec(ctx); err != nil {
			t.Fatal(err)
		}
		scanned := 0
		for range c.Scan(ctx, 0, "bulk:*", 100).Iterator().Vals(ctx) {
			scanned++
		}
		if scanned != keys {
			t.Fatalf("scanned %d keys of %d", scanned, keys)
		}

		news := c.Subscribe(ctx, "news")
		defer news.Close()
		if _, err := news.Receive(ctx); err != nil {
			t.Fatal(err)
		}
		c.Publish(ctx, "news", "hello")
		if message, err := news.ReceiveMessage(ctx); err != nil || message.Payload != "hello" {
			t.Fatal(message, err)
		}
	})
}

// Transfers between keys on different shards never change the total, as any reader sees it.
func TestTransactionsAreAtomicAcrossShards(t *testing.T) {
	inEachProtocol(t, func(t *testing.T, c *redis.Client) {
		ctx, accounts := t.Context(), []string{"ann", "bob", "cy", "di"}
		c.MSet(ctx, "ann", 0, "bob", 0, "cy", 0, "di", 0)
		var clients sync.WaitGroup
		for from := range accounts {
			clients.Go(func() {
				for i := range 200 {
					transfer := c.TxPipeline()
					transfer.DecrBy(ctx, accounts[from], 5)
					transfer.IncrBy(ctx, accounts[i%len(accounts)], 5)
					_, err := transfer.Exec(ctx)
					total := 0
					for _, balance := range c.MGet(ctx, accounts...).Val() {
						n, _ := strconv.Atoi(balance.(string))
						total += n
					}
					if err != nil || total != 0 {
						t.Errorf("the total is %d; error %v", total, err)
						return
					}
				}
			})
		}
		clients.Wait()
	})
}

func TestTenantsAreApart(t *testing.T) {
	onEachTransport(t, func(t *testing.T, p *process) {
		ctx, operator := t.Context(), p.client(t, redis.Options{Password: "secret"})
		if err := operator.Do(ctx, "TENANT.CREATE", "acme", "PASSWORD", "anvil").Err(); err != nil {
			t.Fatal(err)
		}
		acme := p.client(t, redis.Options{Username: "acme", Password: "anvil"})
		expect(t, operator.Set(ctx, "k", "the operator's", 0), "OK")
		expect(t, acme.SetNX(ctx, "k", "acme's", 0), true)
		expect(t, acme.FlushAll(ctx), "OK")
		expect(t, operator.Get(ctx, "k"), "the operator's")

		news := operator.Subscribe(ctx, "news")
		defer news.Close()
		if _, err := news.Receive(ctx); err != nil {
			t.Fatal(err)
		}
		expect(t, acme.Publish(ctx, "news", "hello"), 0)
		expect(t, operator.Publish(ctx, "news", "hello"), 1)
	}, "--requirepass", "secret")
}

func TestRueidisCachesUntilInvalidated(t *testing.T) {
	onEachTransport(t, func(t *testing.T, p *process) {
		c, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{p.address}})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		read := func() (value string, cached bool) {
			reply := c.DoCache(t.Context(), c.B().Get().Key("k").Cache(), time.Hour)
			value, _ = reply.ToString()
			return value, reply.IsCacheHit()
		}
		writer := p.Connect()
		for _, change := range []struct{ line, leaves string }{{"SET k one", "one"}, {"SET k two", "two"}, {"FLUSHALL", ""}} {
			writer.Expect(change.line, "+OK")
			eventually(t, "the cache to hold the result of "+change.line, func() bool {
				value, cached := read()
				return cached && value == change.leaves
			})
		}
	})
}
