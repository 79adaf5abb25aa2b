package resp

import (
	"math"
	"slices"
	"strconv"

	"github.com/tidwall/redcon"
)

// Protocol is a version of RESP.
type Protocol uint8

// The versions.
const (
	RESP2 Protocol = 2
	RESP3 Protocol = 3
)

// Writer builds replies in memory. Callers say what a reply is, a map or a
// double, and the Writer spells it in its protocol.
type Writer struct {
	Protocol Protocol
	// Owner, if not nil, has a say in how large the buffer grows.
	Owner Owner

	buffer []byte
	marked int // one past the latest Mark, or 0
	lost   bool
}

// Bytes is what has been written.
func (w *Writer) Bytes() []byte { return w.buffer }

// Len is the number of bytes written.
func (w *Writer) Len() int { return len(w.buffer) }

// Truncate drops all but the first n bytes.
func (w *Writer) Truncate(n int) {
	w.buffer = w.buffer[:n]
	if w.marked > n {
		w.marked = 0
	}
}

// Raw writes replies that are already encoded.
func (w *Writer) Raw(encoded []byte) {
	if len(encoded) > cap(w.buffer)-len(w.buffer) {
		writeLong(w, encoded)
	} else {
		w.buffer = append(w.buffer, encoded...)
	}
}

// OK writes the status OK.
func (w *Writer) OK() { w.buffer = redcon.AppendOK(w.withRoom(0)) }

// Status writes a simple string. Line breaks become spaces.
func (w *Writer) Status(text string) { w.buffer = redcon.AppendString(w.withRoom(len(text)), text) }

// Error writes an error, whose text starts with its code. Line breaks become spaces. The Owner is not asked.
func (w *Writer) Error(text string) { w.buffer = redcon.AppendError(w.buffer, text) }

// Int writes an integer.
func (w *Writer) Int(n int) { w.Int64(int64(n)) }

// Int64 writes an integer.
func (w *Writer) Int64(n int64) { w.buffer = redcon.AppendInt(w.withRoom(0), n) }

// Uint64 writes an integer, or if it is too large for RESP's, a big number.
func (w *Writer) Uint64(n uint64) {
	if n <= math.MaxInt64 {
		w.Int64(int64(n))
	} else {
		w.Number(TypeBigNumber, strconv.AppendUint(nil, n, 10))
	}
}

// Flag writes the integer 1 or 0.
func (w *Writer) Flag(set bool) {
	if set {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// BulkOrNull writes a null for nil.
func (w *Writer) BulkOrNull(b []byte) {
	if b == nil {
		w.Null()
	} else {
		w.Bulk(b)
	}
}

// Bulk writes a string.
func (w *Writer) Bulk(b []byte) {
	// Most strings are short, and then one check of the room is enough.
	at, n := len(w.buffer), len(b)
	if n >= 100 || cap(w.buffer)-at < 128 {
		writeString(w, TypeBulk, "", b)
		return
	}
	room, start := (*[128]byte)(w.buffer[at:at+128]), 4
	room[0], room[1] = '$', '0'+byte(n)
	if n >= 10 {
		room[1], room[2], start = '0'+byte(n)/10, '0'+byte(n)%10, 5
	}
	room[start-2], room[start-1], room[start+n], room[start+n+1] = '\r', '\n', '\r', '\n'
	w.buffer = w.buffer[:at+start+n+2]
	copy(room[start:], b)
}

// String writes a string.
func (w *Writer) String(s string) { writeString(w, TypeBulk, "", s) }

func writeString[Text string | []byte](w *Writer, kind Type, prefix string, text Text) {
	w.buffer = strconv.AppendInt(append(w.withRoom(len(prefix)), byte(kind)), int64(len(prefix)+len(text)), 10)
	w.buffer = append(append(w.buffer, "\r\n"...), prefix...)
	if len(text)+2 > cap(w.buffer)-len(w.buffer) {
		writeLong(w, text)
	} else {
		w.buffer = append(w.buffer, text...)
	}
	w.buffer = append(w.buffer, "\r\n"...)
}

// BeginBulk starts a string of so many bytes. They follow by Raw, and then comes EndBulk.
func (w *Writer) BeginBulk(length int) {
	w.buffer = append(strconv.AppendInt(append(w.withRoom(0), byte(TypeBulk)), int64(length), 10), "\r\n"...)
}

// EndBulk ends what BeginBulk began.
func (w *Writer) EndBulk() { w.buffer = append(w.withRoom(0), "\r\n"...) }

// Strings writes an array of strings.
func (w *Writer) Strings(items ...string) {
	w.Array(len(items))
	for _, item := range items {
		w.String(item)
	}
}

// Decimal writes a number as a string.
func (w *Writer) Decimal(n int64) {
	var digits [20]byte
	w.Bulk(strconv.AppendInt(digits[:0], n, 10))
}

// Null writes a missing string.
func (w *Writer) Null() { w.either("$-1\r\n", "_\r\n") }

// NullArray writes a missing array.
func (w *Writer) NullArray() { w.either("*-1\r\n", "_\r\n") }

// Bool writes a boolean, which in RESP2 is 1 or 0.
func (w *Writer) Bool(b bool) {
	if b {
		w.either(":1\r\n", "#t\r\n")
	} else {
		w.either(":0\r\n", "#f\r\n")
	}
}

// Double writes a number, which in RESP2 is a string.
func (w *Writer) Double(f float64) {
	var digits [32]byte
	w.Number(TypeDouble, AppendFloat(digits[:0], f))
}

// Number writes the digits of a TypeDouble or a TypeBigNumber, which in RESP2 are a string.
func (w *Writer) Number(kind Type, digits []byte) {
	if w.Protocol == RESP3 {
		w.buffer = append(append(append(w.withRoom(len(digits)), byte(kind)), digits...), "\r\n"...)
	} else {
		w.Bulk(digits)
	}
}

// Verbatim writes text meant to be shown as it is. The format has three letters, such as txt.
func (w *Writer) Verbatim(format, text string) {
	if w.Protocol == RESP3 {
		writeString(w, TypeVerbatim, format+":", text)
	} else {
		w.String(text)
	}
}

// Array starts an array of n replies.
func (w *Writer) Array(n int) { w.buffer = redcon.AppendArray(w.withRoom(0), n) }

// Set starts a set of n replies.
func (w *Writer) Set(n int) { w.aggregate(TypeSet, n) }

// Push starts an out-of-band message of n replies.
func (w *Writer) Push(n int) { w.aggregate(TypePush, n) }

// Map starts a map of n pairs, which in RESP2 is a flat array.
func (w *Writer) Map(n int) {
	if w.Protocol != RESP3 {
		n *= 2
	}
	w.aggregate(TypeMap, n)
}

// Field writes the name of a map's next pair, and returns w for the value.
func (w *Writer) Field(name string) *Writer {
	w.String(name)
	return w
}

// Pairs starts an array of n pairs, each begun by Pair. In RESP2 it is flat.
func (w *Writer) Pairs(n int) {
	if w.Protocol != RESP3 {
		n *= 2
	}
	w.Array(n)
}

// Pair starts one of the Pairs.
func (w *Writer) Pair() { w.either("", "*2\r\n") }

// Mark is a place in a reply, for Insert.
type Mark int

// Mark returns the present end. The reply then stays in the buffer until it is complete.
func (w *Writer) Mark() Mark {
	w.marked = len(w.buffer) + 1
	return Mark(len(w.buffer))
}

// Insert puts the start of an aggregate before elements that were written first, because their number was not known:
//
//	start := w.Mark()
//	...
//	w.Insert(start, (*Writer).Array, n)
func (w *Writer) Insert(at Mark, begin func(*Writer, int), n int) {
	var header [64]byte
	end := len(w.withRoom(len(header)))
	if w.lost {
		return
	}
	begin(w, n)
	size := copy(header[:], w.buffer[end:])
	w.buffer = slices.Insert(w.buffer[:end], int(at), header[:size]...)
}

func (w *Writer) aggregate(kind Type, n int) {
	start := len(w.withRoom(0))
	w.Array(n)
	if w.Protocol == RESP3 {
		w.buffer[start] = byte(kind)
	}
}

func (w *Writer) either(resp2, resp3 string) {
	if w.Protocol == RESP3 {
		w.buffer = append(w.withRoom(0), resp3...)
	} else {
		w.buffer = append(w.withRoom(0), resp2...)
	}
}
