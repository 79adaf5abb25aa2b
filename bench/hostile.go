//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gridis/bench/report"
	"gridis/bench/rig"
)

var megabytes = report.Unit{Name: "MB"}

// A greed is one way for a tenant to ask for more memory than it has. Its commands may fail, and its connections be closed.
type greed struct {
	name  string
	quota string // its MAXMEMORY
	run   func(h *hog)
}

var greeds = []greed{
	{"SRANDMEMBER of 2 GB", "10mb", func(h *hog) {
		h.do("SADD", "k", filler(1000))
		h.ignore(1, "SRANDMEMBER", "k", "-2000000")
	}},
	{"MGET of 300 MB, also in MULTI and Lua", "10mb", func(h *hog) {
		h.do("SET", "k", filler(1<<20))
		mget := append([]string{"MGET"}, slices.Repeat([]string{"k"}, 300)...)
		h.do("MULTI")
		h.do(mget...)
		h.do("EXEC")
		h.do(append([]string{"EVAL", "return redis.call(unpack(ARGV))", "0"}, mget...)...)
		h.ignore(1, mget...)
	}},
	{"Ten pipelines that do not read", "10mb", func(h *hog) {
		h.do("SET", "k", filler(1<<20))
		var all sync.WaitGroup
		for range 10 {
			all.Go(func() { h.ignore(300, "GET", "k") })
		}
		all.Wait()
	}},
	{"100 subscribers that do not read", "10mb", func(h *hog) {
		for range 100 {
			must(h.dial().Do("SUBSCRIBE", "news"))
		}
		h.repeat(3000, func(int) []string { return []string{"PUBLISH", "news", filler(10 << 10)} })
	}},
	{"400,000 channels of 1 KB", "10mb", func(h *hog) {
		h.repeat(400_000, func(i int) []string { return []string{"SUBSCRIBE", fmt.Sprint(i, filler(1000))} })
	}},
	{"A slow log of everything", "10mb", func(h *hog) {
		h.do("CONFIG", "SET", "slowlog-max-len", "1000000000", "slowlog-log-slower-than", "0")
		h.repeat(100_000, func(int) []string { return append([]string{"EXISTS"}, slices.Repeat([]string{filler(128)}, 30)...) })
	}},
	{"EVAL of 100 sources of 1 MB", "10mb", func(h *hog) {
		h.repeat(100, func(i int) []string { return []string{"EVAL", source(i, 1<<20), "0"} })
	}},
	{"SETBIT at 512 MB", "10mb", func(h *hog) { h.do("SETBIT", "k", "4294967295", "1") }},
	{"MULTI with 300 copies of 1 MB", "10mb", func(h *hog) {
		h.do("SET", "k", filler(1<<20))
		h.do("MULTI")
		h.repeat(300, func(i int) []string { return []string{"COPY", "k", fmt.Sprint(i)} })
		h.do("EXEC")
	}},
	{"Requests of 300 MB", "10mb", func(h *hog) {
		h.do("MULTI")
		h.repeat(300, func(int) []string { return []string{"SET", "k", filler(1 << 20)} })
		h.do("EXEC")
		h.do("SET", "k", filler(300<<20))
	}},
	{"5,000 blocked clients", "10mb", func(h *hog) {
		for range 5000 {
			c := h.dial()
			c.Queue("BLPOP", filler(2000), "0")
			_ = c.Flush()
		}
	}},
	{"SCRIPT LOAD until OOM", "0", func(h *hog) {
		h.repeat(3000, func(i int) []string { return []string{"SCRIPT", "LOAD", source(i, 20<<10)} })
	}},
	{"An index on an array of 4M values", "0", func(h *hog) {
		must(h.client.Do("KEYSET.CREATE", "arrays", "a:<id>", "INDEX", "a"))
		must(h.client.Do("SET", "a:1", `{"a":[`+strings.Repeat("1,", 4_000_000)+`1]}`))
	}},
	{"A sorted query of 600,000 hashes", "0", func(h *hog) {
		h.repeat(600_000, func(i int) []string {
			return []string{"HSET", fmt.Sprint("o:", i), "at", fmt.Sprint(i * 7919 % 600_011), "note", filler(60)}
		})
		h.do("KEYSET.QBE", "o:<id>", "{}", "WITHVALUES", "SORTBY", "at")
		h.do("KEYSET.AGGREGATE", "o:<id>", "{}", "GROUPBY", "at", "COUNT")
	}},
	{"A full JOURNAL 80mb", "0", func(h *hog) {
		must(h.client.Do("KEYSET.CREATE", "orders", "o:<id>", "JOURNAL", "80mb"))
		h.repeat(200_000, func(i int) []string {
			return []string{"HSET", fmt.Sprint("o:", i%30_000), "note", fmt.Sprint(i, filler(1000))}
		})
	}},
	{"Timers until OOM", "0", func(h *hog) {
		h.repeat(500_000, func(i int) []string {
			return []string{"TIMER.SET", fmt.Sprint(i), "EVERY", "3600000", "DO", "SET", "k", filler(200)}
		})
	}},
	{"Evicting large hashes", "0", func(h *hog) {
		h.do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
		h.repeat(40_000, func(i int) []string {
			words := []string{"HSET", fmt.Sprint(i / 20)}
			for f := range 50 {
				words = append(words, fmt.Sprint(i, ":", f), filler(100+i%200))
			}
			return words
		})
	}},
	{"A full cache, and clients that do not read", "0", func(h *hog) {
		h.do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
		h.repeat(1_500_000, func(i int) []string { return []string{"SET", fmt.Sprint(filler(40), i), filler(40)} })
		var all sync.WaitGroup
		for range 4 {
			all.Go(func() { h.ignore(2, "KEYS", "*") })
		}
		all.Wait()
	}},
}

// hostileRows is the most memory that a server with maxmemory 100mb ever has resident, under each greed.
func hostileRows(b *bench) {
	b.shareCores()
	for _, g := range greeds {
		b.alone(1, func() []float64 {
			defer b.discardServers()
			s := b.startGridis("--maxmemory", "100mb")
			must(s.Do("CONFIG", "SET", "requirepass", "operator"))
			must(s.Do("AUTH", "operator"))
			must(s.Do("TENANT.CREATE", "hog", "PASSWORD", "hog", "MAXMEMORY", g.quota))
			h := &hog{port: s.Port}
			defer h.close()
			h.client = h.dial()
			g.run(h)
			must(s.Do("SET", "another", "tenant goes on"))
			return []float64{must(s.PeakResident()) / (1 << 20)}
		}, goal{g.name, megabytes})
	}
}

// A hog is a greedy tenant's connections.
type hog struct {
	port   int
	client *rig.Client

	mu  sync.Mutex
	all []*rig.Client
}

func (h *hog) dial() *rig.Client {
	c := must(rig.Dial(h.port))
	must(c.Do("AUTH", "hog", "hog"))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all = append(h.all, c)
	return c
}

func (h *hog) close() {
	for _, c := range h.all {
		c.Close()
	}
}

func (h *hog) do(words ...string) { _, _ = h.client.Do(words...) }

// repeat sends commands in pipelines.
func (h *hog) repeat(times int, command func(i int) []string) {
	const pipeline = 100
	for first := 0; first < times; first += pipeline {
		count := min(pipeline, times-first)
		for i := range count {
			h.client.Queue(command(first + i)...)
		}
		for range count {
			_, _ = h.client.Receive()
		}
	}
}

// ignore sends a command on a connection of its own, and gives the server time to pile up the replies.
func (h *hog) ignore(times int, words ...string) {
	c := h.dial()
	for range times {
		c.Queue(words...)
	}
	_ = c.Flush()
	time.Sleep(2 * time.Second)
}

var fill = strings.Repeat("v", 1<<20)

func filler(bytes int) string {
	if bytes <= len(fill) {
		return fill[:bytes]
	}
	return strings.Repeat("v", bytes)
}

// source is a script whose code is far larger than its text.
func source(i, bytes int) string {
	const statement = "a=a+1 "
	return fmt.Sprint("local a=", i, " ", strings.Repeat(statement, bytes/len(statement)-8))
}
