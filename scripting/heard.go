package scripting

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// heard is the latest sources that EVAL has brought to any member of a cluster, so
// that EVALSHA finds them wherever it runs. They are compiled only when they are needed.
type heard struct {
	bytes   atomic.Int64
	mu      sync.Mutex
	sources map[string]string // by digest
	order   []string
}

// Hear takes a source, under no lock, and reports whether it is new.
func (s *Scripts) Hear(source string) bool {
	h, digest := &s.heard, digestOf([]byte(source))
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, known := h.sources[digest]; known {
		return false
	}
	if h.sources == nil {
		h.sources = map[string]string{}
	}
	h.sources[digest], h.order = source, append(h.order, digest)
	h.bytes.Add(int64(len(source)))
	for s.overflows(len(h.order), maxCached, h.bytes.Load()) {
		h.bytes.Add(-int64(len(h.sources[h.order[0]])))
		delete(h.sources, h.order[0])
		h.order = h.order[1:]
	}
	return true
}

// Heard lists the sources, under no lock.
func (s *Scripts) Heard() []string {
	s.heard.mu.Lock()
	defer s.heard.mu.Unlock()
	return slices.Collect(maps.Values(s.heard.sources))
}

func (h *heard) find(digest string) (source string, known bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	source, known = h.sources[digest]
	return source, known
}

func (h *heard) clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sources, h.order = nil, nil
	h.bytes.Store(0)
}
