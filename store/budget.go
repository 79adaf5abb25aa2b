package store

import (
	"reflect"

	"gridis/store/pack"
)

// Budget limits the memory that a transaction takes.
type Budget interface {
	// Check is called each time that the transaction has taken some more, between changes. newBytes is data
	// that it is about to add, and loggedBytes what the log will copy of that. Check may panic if CanAbort, and whoever recovers must Abort or Unwind.
	Check(newBytes, loggedBytes int64)
	// Lasts reports whether a long value stays as it is until the transaction has committed, and so needs no copy.
	Lasts(value []byte) bool
}

// spend keeps small transactions from paying for a Check.
func (tx *Tx) spend(bytes int, recorded bool) {
	const changeBytes, checkBytes = 128, 32 << 10
	tx.unchecked += changeBytes + bytes
	if tx.unchecked > checkBytes {
		tx.check(bytes, recorded)
	}
}

func (tx *Tx) check(newBytes int, recorded bool) {
	tx.unchecked = 0
	switch {
	case tx.Budget == nil:
	case recorded && tx.Recording():
		tx.Budget.Check(int64(newBytes), int64(newBytes))
	default:
		tx.Budget.Check(int64(newBytes), 0)
	}
}

// Borrow comes before a command takes working memory, which it may keep until Repay. The Budget may panic.
func (tx *Tx) Borrow(bytes int) {
	const checkBytes = 32 << 10
	tx.borrowed += bytes
	tx.unchecked += bytes
	if tx.unchecked > checkBytes {
		tx.check(0, false)
	}
}

// Borrowed is the sum of what has been borrowed.
func (tx *Tx) Borrowed() int { return tx.borrowed }

// Repay takes Borrowed back to an earlier value.
func (tx *Tx) Repay(to int) { tx.borrowed = to }

// Append is append for a command's working memory, which it borrows as the slice grows.
func Append[T any](tx *Tx, items []T, item T) []T {
	if len(items) == cap(items) {
		items = Grow(tx, items, 1)
	}
	return append(items, item)
}

// Grow is slices.Grow for a command's working memory. It borrows only for what it adds: the old array is garbage.
func Grow[T any](tx *Tx, items []T, n int) []T {
	if n <= cap(items)-len(items) {
		return items
	}
	capacity, size := max(len(items)+n, cap(items)+cap(items)/2+4), int(reflect.TypeFor[T]().Size())
	tx.Borrow((capacity - cap(items)) * size)
	grown := make([]T, len(items), capacity)
	// One long copy of pointers could not be preempted, and would hold up the collector and so every goroutine.
	stride := 1 + (256<<10)/size
	for at := 0; at < len(items); at += stride {
		tx.Work(copy(grown[at:], items[at:min(at+stride, len(items))]) * size / bytesPerStep)
	}
	return grown
}

// MapEntryBytes is about what a short key takes in one of Go's maps, beside its text.
const MapEntryBytes = 64

// GrownBytes is about how much the locked shards' data has grown since they last committed.
func (tx *Tx) GrownBytes() (bytes int64) {
	for shards := tx.locked; shards != 0; shards = shards.rest() {
		sh := tx.store.first(shards)
		bytes += sh.usage.Used - sh.booked.used
	}
	return bytes
}

// Remember adds a member to a set that is part of a command's working memory.
func Remember[V any](tx *Tx, set map[string]V, member []byte, value V) {
	tx.Borrow(MapEntryBytes + len(member))
	set[string(member)] = value
}

// Pack is pack.Append for a command's working memory.
func Pack(tx *Tx, packed, item []byte) []byte {
	return pack.Append(Grow(tx, packed, pack.Size(len(item))), item)
}
