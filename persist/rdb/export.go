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
func ExportKeys(tx *store.Tx, databases int) (s Section) {
	const entriesPerStep = 256
	defer tx.Select(tx.DB())
	var out output
	add := func(e *store.Entry) {
		t := typeOf(e)
		s.TimedHashes = s.TimedHashes || t == typeHashTimed
		out.key(t, e)
	}
	for db := range databases {
		size := tx.Size(db)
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
	s.Bytes = out.bytes
	return s
}

// Export returns the pieces of a file that has some libraries and sections.
func Export(libraries []string, sections []Section) (pieces [][]byte) {
	version := versionStreams
	if slices.ContainsFunc(sections, func(s Section) bool { return s.TimedHashes }) {
		version = versionTimedHash
	}
	head, end, sum := output{bytes: fmt.Appendf(nil, "REDIS%04d", version)}, output{}, uint64(0)
	head.libraries(libraries)
	end.byte(opEnd)
	pieces = append(pieces, head.bytes)
	for _, s := range sections {
		pieces = append(pieces, s.Bytes)
	}
	for _, piece := range append(pieces, end.bytes) {
		sum = checksum(sum, piece)
	}
	end.little(sum, 8)
	return append(pieces, end.bytes)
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
