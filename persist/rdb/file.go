package rdb

import (
	"fmt"

	"gridis/store"
)

// Head is what a file says before its keys.
type Head struct {
	// TimedHashes must be set if any hash has a field with a deadline. Valkey then picks the form of those.
	TimedHashes, Valkey bool
	Libraries           []string
	// Sizes, by database, lets Redis make its tables once.
	Sizes []store.Size
}

// Encode gives the start of a file. Any Sections follow, and then End.
func (h *Head) Encode() []byte {
	var out output
	switch {
	case h.TimedHashes && h.Valkey:
		out.bytes = fmt.Appendf(nil, "VALKEY%03d", versionValkey)
	case h.TimedHashes:
		out.bytes = fmt.Appendf(nil, "REDIS%04d", versionTimedHash)
	default:
		out.bytes = fmt.Appendf(nil, "REDIS%04d", versionStreams)
	}
	out.libraries(h.Libraries)
	for db, size := range h.Sizes {
		if size.Keys > 0 {
			out.database(db)
			out.byte(opSizes)
			out.count(size.Keys)
			out.count(size.Expiring)
		}
	}
	return out.bytes
}

// Checksum is that of a file so far.
type Checksum uint64

// Add takes the next bytes of the file.
func (c *Checksum) Add(bytes []byte) { *c = Checksum(checksum(uint64(*c), bytes)) }

// EndBytes is the length of End.
const EndBytes = 1 + 8

// End gives the end of the file.
func (c *Checksum) End() []byte {
	var out output
	out.byte(opEnd)
	c.Add(out.bytes)
	out.little(uint64(*c), 8)
	return out.bytes
}

func (out *output) database(db int) {
	out.byte(opDatabase)
	out.count(db)
}
