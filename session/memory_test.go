package session_test

import (
	"fmt"
	"strings"
	"testing"

	"gridis/command/commandtest"
)

// BenchmarkSetUnderEviction writes only new keys, so each one costs another its place.
func BenchmarkSetUnderEviction(b *testing.B) {
	const depth, batches = 16, 1 << 16
	requests, value := make([][]byte, batches), strings.Repeat("v", 32)
	for i := range batches * depth {
		requests[i/depth] = append(requests[i/depth], encode(fmt.Sprintf("SET key:%012d %s", i, value))...)
	}
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu"} {
		b.Run(policy, func(b *testing.B) {
			feed := connect(b, commandtest.Start(b, "--maxmemory", "16mb", "--maxmemory-policy", policy), new(sink))
			for _, batch := range requests[batches/2:] {
				feed(batch)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				feed(requests[i%batches])
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*depth), "ns/command")
		})
	}
}
