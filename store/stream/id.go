package stream

import (
	"encoding/binary"
	"math"
	"strconv"
)

// ID names a message. The zero ID is below that of every message.
type ID struct{ Time, Sequence uint64 }

// MaxID is the highest ID.
var MaxID = ID{math.MaxUint64, math.MaxUint64}

// MaxIDText is the most bytes that AppendTo adds.
const MaxIDText = 41

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool {
	return id.Time < other.Time || id.Time == other.Time && id.Sequence < other.Sequence
}

// Next is the ID after this one. It reports false for MaxID.
func (id ID) Next() (ID, bool) {
	if id.Sequence == math.MaxUint64 {
		return ID{id.Time + 1, 0}, id != MaxID
	}
	return ID{id.Time, id.Sequence + 1}, true
}

// Previous is the ID before this one. It reports false for the zero ID.
func (id ID) Previous() (ID, bool) {
	if id.Sequence == 0 {
		return ID{id.Time - 1, math.MaxUint64}, id.Time != 0
	}
	return ID{id.Time, id.Sequence - 1}, true
}

// AppendTo adds the ID as clients write it: 1700000000000-0.
func (id ID) AppendTo(text []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(text, id.Time, 10), '-'), id.Sequence, 10)
}

const idBytes = 16

func (id ID) encode(dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, id.Time), id.Sequence)
}

func decodeID(src []byte) ID {
	return ID{binary.LittleEndian.Uint64(src), binary.LittleEndian.Uint64(src[8:])}
}
