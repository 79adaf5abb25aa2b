package consensus

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A large proposal goes into the log as several entries, a few at a time. So no pass of the loop copies or syncs much,
// and heartbeats and other groups' entries go between them. The state machine is given the whole, once the last piece
// has committed. If the leader is deposed before that, the earlier pieces are void.
const (
	// PieceBytes is the most of a proposal that one entry holds.
	PieceBytes = 512 << 10
	// piecesAhead is how many pieces may be uncommitted.
	piecesAhead = 4
	// hugeBytes is the size from which a proposal is worth a garbage collection of its own.
	hugeBytes = 32 << 20

	// A piece is its bytes, their offset in the whole, the whole's length, and pieceMark.
	pieceMark         = 0xfe
	pieceTrailerBytes = 8 + 8 + 1
)

var errBadPiece = errors.New("a piece of an entry is out of place")

func isPiece(data []byte) bool {
	return len(data) >= pieceTrailerBytes && data[len(data)-1] == pieceMark
}

// encodePiece returns the piece that starts at offset. known is the start, or all, of a whole of total bytes.
func encodePiece(known []byte, offset, total int) []byte {
	part := known[offset:min(offset+PieceBytes, len(known))]
	piece := append(make([]byte, 0, len(part)+pieceTrailerBytes), part...)
	piece = binary.LittleEndian.AppendUint64(piece, uint64(offset))
	return append(binary.LittleEndian.AppendUint64(piece, uint64(total)), pieceMark)
}

// An assembly is the pieces so far of a proposal that has yet to commit whole. They are part of a replica's state, so
// a snapshot ends with them. It is only ever appended to, so a copy stays valid.
type assembly struct {
	known []byte
	total int
}

// add takes the data of the next entry, and returns what the state machine must now apply, if anything. proposed is
// the whole, if this member has it already.
func (a *assembly) add(data, proposed []byte) (whole []byte, err error) {
	if !isPiece(data) {
		*a = assembly{}
		return data, nil
	}
	part, trailer := data[:len(data)-pieceTrailerBytes], data[len(data)-pieceTrailerBytes:]
	offset, total := int(binary.LittleEndian.Uint64(trailer)), int(binary.LittleEndian.Uint64(trailer[8:]))
	if offset == 0 {
		*a = assembly{total: total}
	}
	if offset != len(a.known) || total != a.total || offset+len(part) > total {
		return nil, errBadPiece
	}
	if proposed != nil {
		a.known = slices.Clip(proposed[:offset+len(part)])
	} else {
		a.known = append(slices.Grow(a.known, total-offset), part...)
	}
	if len(a.known) == total {
		whole, *a = a.known, assembly{}
	}
	return whole, nil
}

// feeding returns a function that takes entries and snapshots' batches, and passes whole ones to apply.
func (a *assembly) feeding(apply func([]byte) error) func([]byte) error {
	return func(data []byte) error {
		whole, err := a.add(data, nil)
		if len(whole) == 0 {
			return err
		}
		return apply(whole)
	}
}

// writePieces passes on the pieces so far.
func (a *assembly) writePieces(write func([]byte) error) error {
	for offset := 0; offset < len(a.known); offset += PieceBytes {
		if err := write(encodePiece(a.known, offset, a.total)); err != nil {
			return err
		}
	}
	return nil
}
