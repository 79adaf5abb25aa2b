package keyset_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/resp"
)

var (
	orders    = flag.Int("orders", 1_000_000, "how many hashes the benchmarks hold")
	withRedis = flag.Bool("redis", false, "also benchmark the same jobs on the redis-server on PATH")
)

// Of the orders, 100 share a batch and 1,000 a customer. A tenth of a customer's, and of all, are open.
func order(i int) (key, batch, customer, status string) {
	return "order:" + strconv.Itoa(i), strconv.Itoa(i % (*orders / 100)), "c" + strconv.Itoa(i%(*orders/1000)),
		[]string{"open", "shipped"}[min(i/(*orders/1000)%10, 1)]
}

// pipeline sends what write gives for 0 to n-1, and waits for the replies to its commands.
func pipeline(b *testing.B, c client, n int, write func(w *resp.Writer, i int) (commands int)) {
	const depth = 128
	var w resp.Writer
	for i := 0; i < n; {
		commands := 0
		for w.Truncate(0); i < n && commands < depth; i++ {
			commands += write(&w, i)
		}
		if _, err := c.Write(w.Bytes()); err != nil {
			b.Fatal(err)
		}
		for range commands {
			c.Receive()
		}
	}
}

func benchmarkQuery(b *testing.B, c client, name string, words ...string) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if hits := len(c.do(words...).Items); hits != 100 {
				b.Fatalf("%d hits", hits)
			}
		}
	})
}

func BenchmarkOrders(b *testing.B) {
	c := connect(b, commandtest.Start(b))
	c.do("KEYSET.CREATE", "orders", "order:<id:int>", "INDEX", "customer", "INDEX", "status", "INDEX", "batch")
	pipeline(b, c, *orders, func(w *resp.Writer, i int) int {
		key, batch, customer, status := order(i)
		w.Strings("HSET", key, "batch", batch, "customer", customer, "status", status)
		return 1
	})
	for _, status := range field(c.do("KEYSET.INFO", "orders"), "index-status").Items {
		b.Logf("%s: %d bytes an entry", field(status, "attribute").Text, field(status, "memory").N/int64(*orders))
	}
	benchmarkQuery(b, c, "100 candidates", "KEYSET.QBE", "orders", `{"batch":7}`)
	benchmarkQuery(b, c, "1000 candidates", "KEYSET.QBE", "orders", `{"customer":"c7","status":"open"}`)
	benchmarkQuery(b, c, "sorted", "KEYSET.QBE", "orders", "ALL", "SORTBY", "batch", "DESC", "LIMIT", "100")
	benchmarkQuery(b, c, "scan", "KEYSET.QBE", "order:<id:int>", `{"customer":"c7","status":"open"}`)
	c.do("KEYSET.ALTER", "orders", "COMPOUND", "2", "customer", "status")
	for strings.Contains(commandtest.Render(c.do("KEYSET.INFO", "orders")), "building") {
		time.Sleep(10 * time.Millisecond)
	}
	benchmarkQuery(b, c, "compound", "KEYSET.QBE", "orders", `{"customer":"c7","status":"open"}`)
	c.do("KEYSET.ALTER", "orders", "DROPINDEX", "batch", "DROPCOMPOUND", "2", "customer", "status")
	b.Run("HSET with two indexes", func(b *testing.B) {
		b.ReportAllocs()
		pipeline(b, c, b.N, func(w *resp.Writer, i int) int {
			key, _, customer, _ := order(rand.IntN(*orders))
			w.Strings("HSET", key, "customer", customer+strconv.Itoa(i%7), "status", "s"+strconv.Itoa(i%7))
			return 1
		})
	})
}

const filterScript = `local hits, cursor = {}, '0'
repeat
	local page = redis.call('SCAN', cursor, 'MATCH', 'order:*', 'COUNT', 1000)
	cursor = page[1]
	for _, key in ipairs(page[2]) do
		local fields = redis.call('HMGET', key, 'customer', 'status')
		if fields[1] == 'c7' and fields[2] == 'open' then hits[#hits + 1] = key end
	end
until cursor == '0'
return hits`

func BenchmarkOrdersOnRedis(b *testing.B) {
	if !*withRedis {
		b.Skip("needs -redis")
	}
	c := connect(b, commandtest.StartRedis(b, "--busy-reply-threshold", fmt.Sprint(time.Minute.Milliseconds())))
	pipeline(b, c, *orders, func(w *resp.Writer, i int) int {
		key, batch, customer, status := order(i)
		w.Strings("HSET", key, "batch", batch, "customer", customer, "status", status)
		w.Strings("SADD", "customer:"+customer, key)
		w.Strings("SADD", "status:"+status, key)
		return 3
	})
	benchmarkQuery(b, c, "SINTER", "SINTER", "customer:c7", "status:open")
	benchmarkQuery(b, c, "Lua scan", "EVAL", filterScript, "0")
	b.Run("HSET and two sets in MULTI", func(b *testing.B) {
		pipeline(b, c, b.N, func(w *resp.Writer, i int) int {
			key, _, customer, status := order(rand.IntN(*orders))
			w.Strings("MULTI")
			w.Strings("HSET", key, "customer", customer+strconv.Itoa(i%7), "status", "s"+strconv.Itoa(i%7))
			w.Strings("SMOVE", "customer:"+customer, "customer:"+customer+strconv.Itoa(i%7), key)
			w.Strings("SMOVE", "status:"+status, "status:s"+strconv.Itoa(i%7), key)
			w.Strings("EXEC")
			return 5
		})
	})
}

func BenchmarkUniqueWrites(b *testing.B) {
	c := connect(b, commandtest.Start(b))
	c.do("KEYSET.CREATE", "users", "user:<id>", "UNIQUE", "email")
	b.ReportAllocs()
	pipeline(b, c, b.N, func(w *resp.Writer, i int) int {
		w.Strings("HSET", "user:"+strconv.Itoa(i), "email", "to"+strconv.Itoa(i))
		return 1
	})
}
