package sandbox

import (
	"fmt"
	"sync/atomic"
)

// Limits bound one script. Time is the host's business: see [Hook].
type Limits struct {
	MemoryBytes int64 // live data in one state
	SourceBytes int   // one chunk of source, in loadstring too
	Nesting     int   // levels of blocks and expressions in a source
}

// DefaultLimits are well above what real scripts need. The nesting is Lua's own.
var DefaultLimits = Limits{MemoryBytes: 256 << 20, SourceBytes: 4 << 20, Nesting: 200}

// CheckSource returns a [*LimitError] if a source of that many bytes is too long.
func (l Limits) CheckSource(bytes int) error {
	if bytes > l.SourceBytes {
		return &LimitError{"source size limit", int64(l.SourceBytes)}
	}
	return nil
}

// A LimitError says which limit a script passed.
type LimitError struct {
	Limit string
	Bytes int64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("script exceeded the %s of %d bytes", e.Limit, e.Bytes)
}

// A Budget is the memory that all running scripts may hold together. It is safe for concurrent use.
type Budget struct {
	size, drawn atomic.Int64
}

// NewBudget returns a budget of that many bytes.
func NewBudget(bytes int64) *Budget {
	b := new(Budget)
	b.Resize(bytes)
	return b
}

// Resize changes the budget. Running scripts keep what they have drawn.
func (b *Budget) Resize(bytes int64) { b.size.Store(bytes) }

// Drawn returns the bytes that running scripts hold now.
func (b *Budget) Drawn() int64 { return b.drawn.Load() }

func (b *Budget) draw(bytes int64) bool {
	if b.drawn.Add(bytes) > b.size.Load() && bytes > 0 {
		b.drawn.Add(-bytes)
		return false
	}
	return true
}
