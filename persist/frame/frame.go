// Package frame is the layout that the log and snapshots share: a head that
// names the format, then records, each with checksums. docs/storage.md describes it.
package frame

import (
	"encoding/binary"
	"hash/crc32"
)

// Version is that of the format. Any change to what is stored makes a new one. All earlier ones are read too.
const Version = 2

const (
	magic = "GRIDIS"
	// HeadBytes is the size of Head.
	HeadBytes = len(magic) + 2
	// A record starts with its length, its checksum, and a checksum of those two, so that a length can be trusted.
	prefixBytes = 8 + 4 + 4
)

// Kind says what a record's data is. The values are stored: never reorder them.
type Kind uint8

// The kinds.
const (
	Changes    Kind = iota + 1 // a batch of transactions
	End                        // the last record of a snapshot
	Membership                 // a change to a Raft group's replicas
	HardState                  // a replica's term, vote and commit index
	Reset                      // a replica's earlier entries are void
	Contents                   // the first record of a backup
	Tenant                     // in a backup, the start of one tenant
	Keys                       // in a backup, a piece of a tenant's RDB file
)

// Record is the unit that is stored whole or not at all. On a single node Group and Term are 0.
type Record struct {
	Kind               Kind
	Group, Term, Index uint64
	Data               []byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Head is how a file begins.
func Head() []byte { return binary.LittleEndian.AppendUint16([]byte(magic), Version) }

// Append adds a record.
func Append(dst []byte, r Record) []byte {
	start := len(dst)
	dst = Begin(dst, r)
	Seal(dst[start:])
	return dst
}

// Begin adds a record to which more data may be appended, until Seal.
func Begin(dst []byte, r Record) []byte {
	dst = append(append(dst, make([]byte, prefixBytes)...), byte(r.Kind))
	for _, n := range [...]uint64{r.Group, r.Term, r.Index} {
		dst = binary.AppendUvarint(dst, n)
	}
	return append(dst, r.Data...)
}

// Seal ends the record that is all of encoded.
func Seal(encoded []byte) {
	body := encoded[prefixBytes:]
	binary.LittleEndian.PutUint64(encoded, uint64(len(body)))
	binary.LittleEndian.PutUint32(encoded[8:], crc32.Checksum(body, castagnoli))
	binary.LittleEndian.PutUint32(encoded[12:], crc32.Checksum(encoded[:12], castagnoli))
}

// decodePrefix reports false if the prefix fails its own checksum.
func decodePrefix(prefix []byte) (length uint64, checksum uint32, ok bool) {
	length, checksum = binary.LittleEndian.Uint64(prefix), binary.LittleEndian.Uint32(prefix[8:])
	return length, checksum, length > 0 && crc32.Checksum(prefix[:12], castagnoli) == binary.LittleEndian.Uint32(prefix[12:])
}

// decodeBody reports false if the body fails the checksum from its prefix, or is malformed.
func decodeBody(body []byte, checksum uint32) (r Record, ok bool) {
	if crc32.Checksum(body, castagnoli) != checksum {
		return r, false
	}
	r.Kind, body = Kind(body[0]), body[1:]
	for _, field := range [...]*uint64{&r.Group, &r.Term, &r.Index} {
		n, size := binary.Uvarint(body)
		if size <= 0 {
			return r, false
		}
		*field, body = n, body[size:]
	}
	r.Data = body
	return r, true
}
