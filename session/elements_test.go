package session_test

import (
	"bytes"
	"strconv"
	"strings"
	"testing"

	"gridis/command/commandtest"
)

// steadyWork is commands on lists, bitmaps and sketches that can be repeated for ever.
var steadyWork = map[string][]string{
	"queue":    {"LPUSH long job", "RPOP long"},
	"batch":    {"RPUSH long" + strings.Repeat(" 0123456789", 100), "LTRIM long 100 -1"},
	"packed":   {"RPUSH short job", "BLPOP missing short 0"},
	"move":     {"LMOVE long long LEFT RIGHT", "BRPOPLPUSH long long 0"},
	"index":    {"LINDEX long 5000", "LSET long 5000 0123456789"},
	"range":    {"LRANGE long 0 99"},
	"remove":   {"LPUSH long job", "LPOS long job", "LREM long 1 job"},
	"bit":      {"SETBIT bits 77 1", "SETBIT bits 77 0", "GETBIT bits 77"},
	"field":    {"BITFIELD bits INCRBY u8 #9 1 GET i5 3"},
	"bitcount": {"BITCOUNT bits"},
	"bitop":    {"BITOP AND both bits bits"},
	"pfadd":    {"PFADD sketch 7", "PFCOUNT sketch"},
	"pfunion":  {"PFCOUNT sketch sketch"},
}

func startSteadyWork(t testing.TB) (feed func([]byte)) {
	server := commandtest.Start(t)
	feed = connect(t, server, new(sink))
	feed(encode("RPUSH long"+strings.Repeat(" 0123456789", 10_000), "RPUSH short"+strings.Repeat(" job", 400), "SETBIT bits 80000 1"))
	for i := range 20_000 {
		feed(encode("PFADD sketch " + strconv.Itoa(i)))
	}
	t.Cleanup(func() {
		if stats := server.Connect().Do("INFO", "errorstats"); bytes.Contains(stats.Text, []byte("errorstat_")) {
			t.Errorf("some commands failed: %s", stats.Text)
		}
	})
	return feed
}

func TestListBitAndSketchCommandsAllocateNothing(t *testing.T) {
	feed := startSteadyWork(t)
	for _, lines := range steadyWork {
		requests := encode(lines...)
		if allocations := allocationsOf(feed, requests); allocations != 0 {
			t.Errorf("%v allocations for %q", allocations, lines)
		}
	}
}

// BenchmarkSteadyWork times pipelines of 16 repeats.
func BenchmarkSteadyWork(b *testing.B) {
	feed := startSteadyWork(b)
	for name, lines := range steadyWork {
		b.Run(name, func(b *testing.B) {
			requests := bytes.Repeat(encode(lines...), 16)
			for b.Loop() {
				feed(requests)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(16*len(lines)*b.N), "ns/command")
		})
	}
}
