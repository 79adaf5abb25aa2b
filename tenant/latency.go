package tenant

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const maxSpikes = 160

// Spike is the longest that something took within one second.
type Spike struct {
	UnixSeconds int64
	Took        time.Duration
}

// SpikeHistory is the latest spikes of one event, oldest first, and the worst ever.
type SpikeHistory struct {
	Spikes []Spike
	Worst  time.Duration
}

// Latency is a tenant's spikes, by the event that caused them.
type Latency struct {
	mu     sync.Mutex
	events map[string]SpikeHistory
}

// Add records a spike.
func (l *Latency) Add(event string, spike Spike) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.events == nil {
		l.events = map[string]SpikeHistory{}
	}
	h := l.events[event]
	kept := h.Spikes[max(len(h.Spikes)+1-maxSpikes, 0):]
	if last := len(kept) - 1; last >= 0 && kept[last].UnixSeconds == spike.UnixSeconds {
		spike.Took, kept = max(spike.Took, kept[last].Took), kept[:last]
	}
	// A history is never changed in place, so Events need not copy it.
	l.events[event] = SpikeHistory{append(slices.Clone(kept), spike), max(h.Worst, spike.Took)}
}

// Events returns every history.
func (l *Latency) Events() map[string]SpikeHistory {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.events)
}

// Reset forgets the events that match, and counts them.
func (l *Latency) Reset(matches func(event string) bool) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := len(l.events)
	maps.DeleteFunc(l.events, func(event string, _ SpikeHistory) bool { return matches(event) })
	return before - len(l.events)
}
