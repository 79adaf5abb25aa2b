package wal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"gridis/persist/disk"
	"gridis/persist/frame"
)

// progress is what a segment's head records about syncs and later segments. It is written only once it is true, so
// after a power cut it may be out of date, but never claims too much.
type progress struct {
	// syncedBytes of the file have been synced. A fault before there is damage, and one after is a write that a crash cut short.
	syncedBytes int64
	// continued says that the next segment exists, and may have records.
	continued bool
}

// The head has two slots for its progress. Only one changes between two syncs, so that a torn write leaves the other.
const (
	slotBytes = 8 + 1 + 4
	headBytes = frame.HeadBytes + 2*slotBytes

	firstVersionWithProgress = 2
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (p progress) encode() []byte {
	slot := append(binary.LittleEndian.AppendUint64(nil, uint64(p.syncedBytes)), 0)
	if p.continued {
		slot[8] = 1
	}
	return binary.LittleEndian.AppendUint32(slot, crc32.Checksum(slot, castagnoli))
}

// decodeProgress gives the zero progress for a slot that fails its checksum.
func decodeProgress(slot []byte) progress {
	if crc32.Checksum(slot[:9], castagnoli) != binary.LittleEndian.Uint32(slot[9:]) {
		return progress{}
	}
	return progress{int64(binary.LittleEndian.Uint64(slot)), slot[8] != 0}
}

// head begins a new segment, which will be synced with recordBytes in it.
func head(recordBytes int64) []byte {
	slot := progress{syncedBytes: int64(headBytes) + recordBytes}.encode()
	return slices.Concat(frame.Head(), slot, slot)
}

// segment is one open file of the log.
type segment struct {
	disk.File
	progress
	hasProgress bool  // it is of a version that has the slots
	start, size int64 // of the records

	slot       int  // the one to write
	written    bool // that slot has been written since the last sync
	syncFailed bool // a sync has failed, so a later one's success proves nothing
}

// openSegment fails with a *frame.Error if the file is there and its head is wrong.
func openSegment(dir disk.Dir, number uint64) (*segment, error) {
	file, err := dir.Open(segmentName(number))
	if err != nil {
		return nil, err
	}
	s := &segment{File: file, start: int64(frame.HeadBytes)}
	// The size comes second, or a file that is being written could seem shorter than what was synced.
	if err = s.readHead(); err == nil {
		s.size, err = file.Seek(0, io.SeekEnd)
	}
	if err != nil {
		return nil, errors.Join(&frame.Error{Path: dir.Path(segmentName(number)), Err: err}, file.Close())
	}
	return s, nil
}

func (s *segment) readHead() error {
	version, err := frame.ReadHead(s)
	if err != nil || version < firstVersionWithProgress {
		return err
	}
	slots := make([]byte, 2*slotBytes)
	if n, err := s.ReadAt(slots, int64(frame.HeadBytes)); n < len(slots) && err != io.EOF {
		return err
	}
	a, b := decodeProgress(slots[:slotBytes]), decodeProgress(slots[slotBytes:])
	if a.syncedBytes == 0 && b.syncedBytes == 0 {
		return frame.ErrDamaged
	}
	if a.syncedBytes > b.syncedBytes || a.continued && !b.continued {
		s.slot = 1
	}
	s.progress = progress{max(a.syncedBytes, b.syncedBytes), a.continued || b.continued}
	s.hasProgress, s.start = true, int64(headBytes)
	return nil
}

var errShort = fmt.Errorf("%w: the file ends before what was synced does", frame.ErrDamaged)

// read visits the records, and returns the offset after the last that it visited.
// It fails with frame.ErrTorn if the rest of the file is to be cut.
func (s *segment) read(visit func(frame.Record) error) (end int64, err error) {
	var refusal error
	end, err = frame.ReadRecords(s, s.start, s.size, func(r frame.Record) error {
		refusal = visit(r)
		return refusal
	})
	bad := errors.Is(err, frame.ErrTorn) || errors.Is(err, frame.ErrDamaged)
	switch {
	case refusal != nil || !s.hasProgress || err != nil && !bad:
		return end, err
	case end < s.syncedBytes && s.size < s.syncedBytes:
		return end, errShort
	case end < s.syncedBytes:
		return end, frame.ErrDamaged
	case bad:
		return end, frame.ErrTorn
	}
	return end, nil
}

// note writes the progress, which lasts through a power cut only after the next sync.
func (s *segment) note(p progress) error {
	if !s.hasProgress || p == s.progress {
		return nil
	}
	_, err := s.WriteAt(p.encode(), int64(frame.HeadBytes+s.slot*slotBytes))
	s.written = err == nil
	if s.written {
		s.progress = p
	}
	return err
}

// sync makes the file survive a power cut, and notes that for the size bytes that it had before.
func (s *segment) sync(size int64) error {
	err := s.Sync()
	s.syncFailed = s.syncFailed || err != nil
	if s.syncFailed {
		return err
	}
	if s.written {
		s.slot, s.written = 1-s.slot, false
	}
	_ = s.note(progress{max(size, s.syncedBytes), s.continued}) // the records are safe all the same
	return nil
}
