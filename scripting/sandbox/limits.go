package sandbox

import (
	"fmt"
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

// A Budget is memory that runs share, beyond each one's own limit. It is safe for concurrent use.
type Budget interface {
	// Draw takes some bytes, or gives them back if that is negative. An error stops the run.
	Draw(bytes int64) error
}
