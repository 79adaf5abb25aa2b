// Package batch is transactions as they are stored and replicated: their
// changes end to end, each transaction after its tenant's number.
package batch

import (
	"encoding/binary"
	"errors"

	"gridis/store"
	"gridis/store/pack"
)

// A change is encoded as its op, a byte with its kind and these flags, and then the fields that the flags name.
const (
	kindMask = 7
	wideKind = kindMask // in place of a kind that does not fit, which then has the next byte to itself
	hasDB    = 1 << 3
	hasKey   = 1 << 4 // without it, the key is that of the change before
	hasField = 1 << 5
	hasValue = 1 << 6
	hasN     = 1 << 7

	endOfTransaction = 0xff
	maxDB            = 1<<16 - 1
)

// ErrMalformed says that a batch passed its checksum and yet cannot be read.
var ErrMalformed = errors.New("a batch of changes is malformed")

// Append adds a transaction, leaving out the changes that are not stored.
func Append(dst []byte, tenant uint64, changes []store.Change) []byte {
	w := Writer{Bytes: dst}
	w.Begin(tenant)
	for i := range changes {
		if changes[i].Op.Stored() {
			w.Add(&changes[i])
		}
	}
	w.End()
	return w.Bytes
}

// Writer appends transactions to Bytes, a change at a time.
type Writer struct {
	Bytes            []byte
	start, first     int
	keyAt, keyLength int
}

// Begin starts a transaction.
func (w *Writer) Begin(tenant uint64) {
	w.start = len(w.Bytes)
	w.Bytes = binary.AppendUvarint(w.Bytes, tenant)
	w.first, w.keyAt, w.keyLength = len(w.Bytes), 0, 0
}

// Add adds a change to the transaction.
func (w *Writer) Add(c *store.Change) {
	b, flags := append(w.Bytes, byte(c.Op), 0), byte(min(c.Kind, wideKind))
	flagsAt := len(b) - 1
	if flags == wideKind {
		b = append(b, byte(c.Kind))
	}
	if c.DB != 0 {
		b, flags = binary.AppendUvarint(b, encodeDB(c.DB)), flags|hasDB
	}
	if string(c.Key) != string(b[w.keyAt:w.keyAt+w.keyLength]) {
		b, flags = pack.Append(b, c.Key), flags|hasKey
		w.keyAt, w.keyLength = len(b)-len(c.Key), len(c.Key)
	}
	if len(c.Field) > 0 {
		b, flags = pack.Append(b, c.Field), flags|hasField
	}
	if len(c.Value) > 0 {
		b, flags = pack.Append(b, c.Value), flags|hasValue
	}
	if c.N != 0 {
		b, flags = binary.AppendVarint(b, c.N), flags|hasN
	}
	b[flagsAt] = flags
	w.Bytes = b
}

// End ends the transaction. One with no changes leaves no trace.
func (w *Writer) End() {
	if len(w.Bytes) == w.first {
		w.Bytes = w.Bytes[:w.start]
	} else {
		w.Bytes = append(w.Bytes, endOfTransaction)
	}
}

// Reader takes a batch apart. The changes that it gives point into the batch.
type Reader struct {
	rest []byte
	key  []byte
	err  error
}

// Read starts before a batch's first transaction.
func Read(batch []byte) Reader { return Reader{rest: batch} }

// Each goes through all of a batch's changes, whatever their tenants, up to the first error.
func Each(batch []byte, visit func(*store.Change) error) error {
	r := Read(batch)
	for _, more := r.NextTransaction(); more; _, more = r.NextTransaction() {
		for c := new(store.Change); r.NextChange(c); {
			if err := visit(c); err != nil {
				return err
			}
		}
	}
	return r.Err()
}

// NextTransaction reports false at the end. Every change of the one before must have been taken.
func (r *Reader) NextTransaction() (tenant uint64, ok bool) {
	if len(r.rest) == 0 {
		return 0, false
	}
	r.key = nil
	return r.uvarint(), r.err == nil
}

// NextChange fills in c, or reports false at the end of the transaction.
func (r *Reader) NextChange(c *store.Change) bool {
	if len(r.rest) > 0 && r.rest[0] == endOfTransaction {
		r.rest = r.rest[1:]
		return false
	}
	if len(r.rest) < 3 { // at least the transaction's end follows the flags
		r.fail()
		return false
	}
	flags := r.rest[1]
	*c = store.Change{Op: store.Op(r.rest[0]), Kind: store.Kind(flags & kindMask)}
	r.rest = r.rest[2:]
	if c.Kind == wideKind {
		c.Kind, r.rest = store.Kind(r.rest[0]), r.rest[1:]
	}
	if flags&hasDB != 0 {
		c.DB = decodeDB(r.uvarint())
	}
	if flags&hasKey != 0 {
		r.key = r.bytes()
	}
	c.Key = r.key
	if flags&hasField != 0 {
		c.Field = r.bytes()
	}
	if flags&hasValue != 0 {
		c.Value = r.bytes()
	}
	if flags&hasN != 0 {
		zigzag := r.uvarint()
		c.N = int64(zigzag>>1) ^ -int64(zigzag&1)
	}
	if c.DB > maxDB || c.Kind > store.LastKind || c.Op >= store.OpElement && c.Kind <= store.String {
		r.fail() // no store could apply it
	}
	return r.err == nil
}

// Err is ErrMalformed if reading stopped early.
func (r *Reader) Err() error { return r.err }

func (r *Reader) uvarint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *Reader) bytes() []byte {
	n := r.uvarint()
	if n > uint64(len(r.rest)) {
		r.fail()
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

func (r *Reader) fail() { r.rest, r.err = nil, ErrMalformed }

// encodeDB puts the staged databases after all the others.
func encodeDB(db int) uint64 {
	if store.IsStaged(db) {
		return uint64(maxDB + 1 + store.Staged(db))
	}
	return uint64(db)
}

// decodeDB gives more than maxDB for a number that is no database.
func decodeDB(n uint64) int {
	if maxDB < n && n <= 2*maxDB+1 {
		return store.Staged(int(n - maxDB - 1))
	}
	return int(min(n, maxDB+1))
}
