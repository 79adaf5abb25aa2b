package command

import (
	"math"
	"strconv"
	"strings"

	"gridis/internal/glob"
	"gridis/resp"
)

// Scan is what SCAN and its relatives have in common.
type Scan struct {
	Cursor  uint64
	Count   int
	pattern []byte // nil matches everything
}

// NewScan parses a cursor.
func NewScan(cursor []byte) (Scan, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimLeft(string(cursor), " \t\n\v\f\r"), "+"), 10, 64)
	if err != nil {
		return Scan{}, resp.Error("ERR invalid cursor")
	}
	return Scan{Cursor: n, Count: 10}, nil
}

// ReadOption takes MATCH or COUNT. Anything else is a syntax error.
func (s *Scan) ReadOption(o *Options) {
	switch {
	case o.Accept("MATCH"):
		s.pattern = append([]byte{}, o.Next()...)
	case o.Accept("COUNT"):
		if s.Count = int(min(o.Int(), math.MaxInt32)); s.Count < 1 {
			o.Fail(ErrSyntax)
		}
	default:
		o.Fail(ErrSyntax)
	}
}

// Matches applies MATCH.
func (s *Scan) Matches(name []byte) bool { return s.pattern == nil || glob.Match(s.pattern, name) }

// InsertCursor completes a scan's reply, whose n items were written from offset start on.
func InsertCursor(w *resp.Writer, start resp.Mark, cursor uint64, n int) {
	w.Insert(start, func(w *resp.Writer, n int) {
		w.Array(2)
		w.Decimal(int64(cursor))
		w.Array(n)
	}, n)
}
