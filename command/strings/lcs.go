package strings

import (
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

// A run is a stretch that two strings have in common.
type run struct{ inFirst, inSecond, length int }

func longestCommonSubsequence(c *command.Call) error {
	first, firstErr := c.Tx.Open(c.Args[0], store.String)
	second, secondErr := c.Tx.Open(c.Args[1], store.String)
	if firstErr != nil || secondErr != nil {
		return resp.Error("ERR The specified keys must contain string values")
	}
	var wantLength, wantRuns, withLengths bool
	var shortest int64
	o := command.ReadOptions(c.Args[2:])
	for o.More() {
		switch {
		case o.Accept("LEN"):
			wantLength = true
		case o.Accept("IDX"):
			wantRuns = true
		case o.Accept("WITHMATCHLEN"):
			withLengths = true
		case o.Accept("MINMATCHLEN"):
			shortest = o.Int()
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	a, b := first.Bytes(), second.Bytes()
	switch {
	case o.Err() != nil:
		return o.Err()
	case wantLength && wantRuns:
		return resp.Error("ERR If you want both the length and indexes, please just use IDX.")
	case 4*int64(len(a)+1)*int64(len(b)+1) > int64(c.Instance.Settings().MaxBulkBytes):
		return resp.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}

	runs := commonRuns(c.Tx, a, b)
	var common []byte
	for _, r := range slices.Backward(runs) {
		common = append(common, a[r.inFirst:][:r.length]...)
	}
	switch {
	case wantLength:
		c.Reply.Int(len(common))
	case wantRuns:
		c.Reply.Map(2)
		replyRuns(c.Reply.Field("matches"), slices.DeleteFunc(runs, func(r run) bool { return int64(r.length) < shortest }), withLengths)
		c.Reply.Field("len").Int(len(common))
	default:
		c.Reply.Bulk(common)
	}
	return nil
}

// commonRuns returns a longest common subsequence, last run first.
func commonRuns(tx *store.Tx, a, b []byte) (runs []run) {
	// Two rows of lengths suffice, with a bit per cell for the way back.
	tx.Borrow(len(a)*len(b)/8 + 8*len(b))
	dropFromA := make([]byte, len(a)*len(b)/8+1)
	above, row := make([]uint32, len(b)+1), make([]uint32, len(b)+1)
	for i := range a {
		for j := range b {
			switch {
			case a[i] == b[j]:
				row[j+1] = above[j] + 1
			case above[j+1] > row[j]:
				row[j+1] = above[j+1]
				cell := i*len(b) + j
				dropFromA[cell/8] |= 1 << (cell % 8)
			default:
				row[j+1] = row[j]
			}
		}
		above, row = row, above
		tx.Work(1 + len(b)/16)
	}
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; {
		length := 0
		for ; i >= 0 && j >= 0 && a[i] == b[j]; i, j = i-1, j-1 {
			length++
		}
		cell := i*len(b) + j
		if length > 0 {
			runs = store.Append(tx, runs, run{i + 1, j + 1, length})
		} else if dropFromA[cell/8]>>(cell%8)&1 != 0 {
			i--
		} else {
			j--
		}
	}
	return runs
}

func replyRuns(w *resp.Writer, runs []run, withLengths bool) {
	w.Array(len(runs))
	for _, r := range runs {
		if withLengths {
			w.Array(3)
		} else {
			w.Array(2)
		}
		for _, start := range [...]int{r.inFirst, r.inSecond} {
			w.Array(2)
			w.Int(start)
			w.Int(start + r.length - 1)
		}
		if withLengths {
			w.Int(r.length)
		}
	}
}
