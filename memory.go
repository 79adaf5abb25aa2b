package main

import (
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"gridis/conf"
	"gridis/store/alloc"
)

// findMemoryLimit looks for a cgroup's limit, which takes the place of a maxmemory that is not set.
func findMemoryLimit(s *conf.Settings) {
	bytes, err := memlimit.FromCgroup()
	if err != nil {
		return // there is no limit, or no cgroup
	}
	s.ProcessBytes = int(bytes)
	switch {
	case s.MaxMemory == 0:
		slog.Info("with no maxmemory, data is limited to what fits in the cgroup", "cgroup_mb", bytes>>20, "data_mb", s.DataBytes()>>20)
	case s.PromisedBytes() > s.ProcessBytes:
		slog.Warn("with this maxmemory the process may outgrow its cgroup", "cgroup_mb", bytes>>20, "process_mb", s.PromisedBytes()>>20)
	}
}

// limitGarbage has the collector run before garbage takes the process past what its settings promise.
// Go would otherwise let its heap grow to twice what is in use, and knows nothing of the slabs.
func limitGarbage(settings func() *conf.Settings) {
	const codeBytes, stepBytes = 24 << 20, 1 << 20 // the program's own pages, and a margin
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	const restFactor = 20 // so forced collections take at most a twentieth of the time
	current, restUntil := int64(math.MaxInt64), time.Time{}
	for range time.Tick(50 * time.Millisecond) {
		s, limit := settings(), int64(math.MaxInt64)
		if s.PromisedBytes() != 0 {
			metrics.Read(samples)
			live := int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
			// The slabs may fill before the next look, and below the second figure the collector would never rest.
			slabs := max(alloc.MappedBytes(), int64(s.DataBytes())-live)
			room := int64(s.PromisedBytes()) - codeBytes - slabs
			limit = max(room, live+live/8+16<<20)
			// What was live may have been a large request or reply, which would leave the limit too high for the next.
			if began := time.Now(); limit > room && began.After(restUntil) {
				debug.FreeOSMemory()
				restUntil = began.Add(restFactor * time.Since(began))
			}
		}
		if max(limit-current, current-limit) > stepBytes {
			current = limit
			debug.SetMemoryLimit(limit)
		}
	}
}
