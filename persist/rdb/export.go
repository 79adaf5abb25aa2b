package rdb

import (
	"fmt"

	"gridis/store"
)

// Export writes a tenant's keys and libraries as a file, a piece at a time. tx holds every lock.
func Export(tx *store.Tx, databases int, libraries []string, write func([]byte)) {
	const pieceBytes, entriesPerStep = 64 << 10, 256
	defer tx.Select(tx.DB())
	sizes, version := make([]store.Size, databases), versionStreams
	for db := range sizes {
		if sizes[db] = tx.Size(db); sizes[db].ExpiringFields > 0 {
			version = versionTimedHash
		}
	}
	out, sum := output{fmt.Appendf(nil, "REDIS%04d", version)}, uint64(0)
	out.libraries(libraries)
	visit := func(e *store.Entry) {
		if out.key(e); len(out.bytes) >= pieceBytes {
			write(out.bytes)
			sum, out.bytes = checksum(sum, out.bytes), out.bytes[:0]
		}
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
		for cursor := tx.Scan(0, entriesPerStep, visit); cursor != 0; {
			cursor = tx.Scan(cursor, entriesPerStep, visit)
		}
	}
	out.byte(opEnd)
	out.little(checksum(sum, out.bytes), 8)
	write(out.bytes)
}

func (out *output) key(e *store.Entry) {
	if deadline := e.Deadline(); deadline != 0 {
		out.byte(opDeadline)
		out.little(uint64(deadline), 8)
	}
	t := typeOf(e)
	out.byte(byte(t))
	out.string(e.Key())
	out.value(t, e)
}
