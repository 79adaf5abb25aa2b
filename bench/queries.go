//go:build linux

package main

import (
	"time"

	"gridis/bench/load"
	"gridis/bench/report"
	"gridis/bench/rig"
)

// Every order has one of 10 statuses, and every customer has 1,000 orders, 100 of each status.
const (
	hits        = 100
	order       = "HSET order:<0> customer c<1> status s<2> total 1<0>"
	customer    = "c00000007"
	status      = "s00000003"
	example     = `{"customer":"` + customer + `","status":"` + status + `"}`
	keptByHand  = "SADD customer:c<1> order:<0>; SADD status:s<2> order:<0>"
	filterInLua = `local found, cursor = {}, '0'
		repeat
			local page = redis.call('SCAN', cursor, 'MATCH', 'order:*', 'COUNT', 1000)
			cursor = page[1]
			for _, key in ipairs(page[2]) do
				local fields = redis.call('HMGET', key, 'customer', 'status')
				if fields[1] == ARGV[1] and fields[2] == ARGV[2] then found[#found + 1] = key end
			end
		until cursor == '0'
		return found`
)

func addOrders(s *rig.Server, count int, request string, reply load.Check) {
	draw := func(i int, n *load.Numbers) { n[0], n[1], n[2] = i, i%(count/1000), i/(count/1000)%10 }
	drive(s, load.Work{Request: request, Draw: draw, Reply: reply, Connections: 4, Pipeline: 200}, load.Requests(count))
}

func (b *bench) indexedOrders(count int) *rig.Server {
	s := b.startGridis(memoryOnly...)
	must(s.Do("KEYSET.CREATE", "orders", "order:<id>", "INDEX", "customer", "INDEX", "status"))
	addOrders(s, count, order, load.Integer)
	return s
}

// queryTime is the microseconds of a query, when one client asks it again and again.
func queryTime(s *rig.Server, request string) float64 {
	return 1e6 / rate(s, load.Work{Request: request, Reply: load.Array(hits, load.Bulk), Connections: 1})
}

func indexedQueryTime(s *rig.Server) float64 { return queryTime(s, "KEYSET.QBE orders "+example) }

func queryRows(b *bench) {
	indexed, plain := b.indexedOrders(million), b.startAll(memoryOnly...)
	for _, s := range plain {
		addOrders(s, million, order, load.Integer)
	}
	peers := plain[1:]
	beside := func(gridis func() float64, peer func(*rig.Server) float64) []contender {
		return append([]contender{single("Gridis", gridis)}, each(peers, peer)...)
	}
	queries := report.Unit{Name: "queries a second", MoreIsBetter: true}
	withIndex := func() float64 { return 1e6 / indexedQueryTime(indexed) }
	once := func(s *rig.Server, words ...string) float64 {
		began := time.Now()
		found := len(must(s.Do(words...)).Items)
		expect(found == hits, "%s found %d orders", s.Name, found)
		return 1 / time.Since(began).Seconds()
	}

	b.compare(min(*rounds, 2), beside(withIndex, scanAndFilter), goal{"Indexed query, beside SCAN and a filter", queries})
	b.compare(min(*rounds, 2), beside(
		func() float64 { return once(plain[0], "KEYSET.QBE", "order:<id>", example) },
		func(s *rig.Server) float64 { return once(s, "EVAL", filterInLua, "0", customer, status) },
	), goal{"Query with no index, beside Lua", queries})

	for _, s := range peers {
		addOrders(s, million, keptByHand, load.Times(2, load.Integer))
	}
	compound := b.startGridis(memoryOnly...)
	must(compound.Do("KEYSET.CREATE", "orders", "order:<id>", "COMPOUND", "2", "customer", "status"))
	addOrders(compound, million, order, load.Integer)
	b.compare(*rounds, beside(func() float64 { return 1e6 / indexedQueryTime(compound) }, func(s *rig.Server) float64 {
		return 1e6 / queryTime(s, "SINTER customer:"+customer+" status:"+status)
	}), goal{"Indexed query, beside SINTER", queries})

	// Each write moves an order on to the next customer and the next status, so the peer knows the old ones.
	writes := map[*rig.Server]int{}
	move := func(s *rig.Server, request string, reply load.Check) float64 {
		inTurn, before := load.InTurn(million), writes[s]
		result := drive(s, piped(request, func(i int, n *load.Numbers) {
			inTurn(before+i, n)
			id, lap := n[0], n[1]
			n[1], n[2], n[3], n[4] = (id+lap+1)%1000, (id/1000+lap+1)%10, (id+lap)%1000, (id/1000+lap)%10
		}, reply), load.For(*roundTime))
		writes[s] += result.Requests
		return result.Rate()
	}
	const write = "HSET order:<0> customer c<1> status s<2>"
	b.compare(*rounds, beside(
		func() float64 { return move(indexed, write, load.Exactly(":0\r\n")) },
		func(s *rig.Server) float64 {
			return move(s, "MULTI;"+write+"; SMOVE customer:c<3> customer:c<1> order:<0>; SMOVE status:s<4> status:s<2> order:<0>; EXEC",
				load.Exactly("+OK\r\n+QUEUED\r\n+QUEUED\r\n+QUEUED\r\n*3\r\n:0\r\n:1\r\n:1\r\n"))
		},
	), goal{"HSET with two indexes, beside MULTI", perSecond})
}

// scanAndFilter returns queries a second.
func scanAndFilter(s *rig.Server) float64 {
	began, found := time.Now(), 0
	for cursor, more := "0", true; more; more = cursor != "0" {
		page := must(s.Do("SCAN", cursor, "MATCH", "order:*", "COUNT", "1000")).Items
		cursor = string(page[0].Text)
		for _, key := range page[1].Items {
			s.Queue("HMGET", string(key.Text), "customer", "status")
		}
		for range page[1].Items {
			if fields := must(s.Receive()).Items; string(fields[0].Text) == customer && string(fields[1].Text) == status {
				found++
			}
		}
	}
	expect(found == hits, "%s found %d orders", s.Name, found)
	return 1 / time.Since(began).Seconds()
}

func indexRows(b *bench) {
	large, small := b.indexedOrders(10*million), b.indexedOrders(million)
	b.compare(*rounds, []contender{
		single("Gridis", func() float64 { return indexedQueryTime(large) }),
		single("1M hashes", func() float64 { return indexedQueryTime(small) }),
	}, goal{"Indexed query on 10M hashes", microseconds})
}
