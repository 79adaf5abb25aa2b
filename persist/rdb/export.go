package rdb

import (
	"fmt"
	"slices"

	"gridis/store"
)

// Section is the keys of some shards, as they stand in a file.
type Section struct {
	Bytes       []byte
	TimedHashes bool
}

// ExportKeys encodes the keys of the locked shards.
func ExportKeys(tx *store.Tx, databases int) Section {
	var out output
	timedHashes := out.keys(tx, sizesOf(tx, databases))
	return Section{out.bytes, timedHashes}
}

// ExportInParts makes a file of some libraries and the locked shards' keys, and never holds much of it.
// It gives begin the file's size, for which it must encode the keys twice.
func ExportInParts(tx *store.Tx, databases int, libraries []string, begin func(bytes int), write func([]byte)) {
	bytes, sizes := 0, sizesOf(tx, databases)
	out := output{spill: func(part []byte) { bytes += len(part) }}
	head := headOf(libraries, out.keys(tx, sizes))
	begin(len(head) + bytes + len(out.bytes) + len(endOf(0)))

	var sum uint64
	out = output{bytes: head, spill: func(part []byte) {
		sum = checksum(sum, part)
		write(part)
	}}
	out.keys(tx, sizes)
	out.spill(out.bytes)
	write(endOf(sum))
}

func sizesOf(tx *store.Tx, databases int) (sizes []store.Size) {
	for db := range databases {
		sizes = append(sizes, tx.Size(db))
	}
	return sizes
}

func (out *output) keys(tx *store.Tx, sizes []store.Size) (timedHashes bool) {
	const entriesPerStep = 256
	defer tx.Select(tx.DB())
	add := func(e *store.Entry) {
		t := typeOf(e)
		timedHashes = timedHashes || t == typeHashTimed
		out.key(t, e)
	}
	for db, size := range sizes {
		if size.Keys == 0 {
			continue
		}
		out.byte(opDatabase)
		out.count(db)
		out.byte(opSizes)
		out.count(size.Keys)
		out.count(size.Expiring)
		tx.Select(db)
		for shard := range tx.Locked().All() {
			for cursor := store.CursorAt(shard, 0); cursor.Shard() == 1<<shard; {
				cursor = tx.Scan(cursor, entriesPerStep, add)
			}
		}
	}
	return timedHashes
}

// Export returns the pieces of a file that has some libraries and sections.
func Export(libraries []string, sections []Section) (pieces [][]byte) {
	pieces = append(pieces, headOf(libraries, slices.ContainsFunc(sections, func(s Section) bool { return s.TimedHashes })))
	for _, s := range sections {
		pieces = append(pieces, s.Bytes)
	}
	var sum uint64
	for _, piece := range pieces {
		sum = checksum(sum, piece)
	}
	return append(pieces, endOf(sum))
}

func headOf(libraries []string, timedHashes bool) []byte {
	version := versionStreams
	if timedHashes {
		version = versionTimedHash
	}
	head := output{bytes: fmt.Appendf(nil, "REDIS%04d", version)}
	head.libraries(libraries)
	return head.bytes
}

// endOf takes the checksum of all that comes before.
func endOf(sum uint64) []byte {
	var end output
	end.byte(opEnd)
	end.little(checksum(sum, end.bytes), 8)
	return end.bytes
}

func (out *output) key(t valueType, e *store.Entry) {
	if deadline := e.Deadline(); deadline != 0 {
		out.byte(opDeadline)
		out.little(uint64(deadline), 8)
	}
	out.byte(byte(t))
	out.string(e.Key())
	out.value(t, e)
}
