package frame

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"gridis/persist/disk"
)

// Error is a fault at a place in a file.
type Error struct {
	Path   string
	Offset int64
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s, at offset %d: %v", e.Path, e.Offset, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// The faults of a file.
var (
	// ErrTorn is a bad record with no good one after it, as a crash in mid-write leaves.
	ErrTorn    = errors.New("the last record is incomplete")
	ErrDamaged = errors.New("a record is damaged")
	ErrForeign = errors.New("this is not a Gridis file")
)

// ReadFile visits a file's records, whose data is good only until the next, and
// returns the offset after the last that it visited. An error is an *Error.
func ReadFile(dir disk.Dir, name string, visit func(Record) error) (end int64, err error) {
	file, err := dir.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = ReadHead(file)
	}
	if err == nil {
		end, err = ReadRecords(file, int64(HeadBytes), size, visit)
	}
	if err != nil {
		return end, &Error{dir.Path(name), end, err}
	}
	return end, nil
}

// ReadHead returns a file's version.
func ReadHead(source io.ReaderAt) (version int, err error) {
	head := make([]byte, HeadBytes)
	n, err := source.ReadAt(head, 0)
	if n < HeadBytes && err != io.EOF {
		return 0, err
	}
	version = int(binary.LittleEndian.Uint16(head[len(magic):]))
	if n < HeadBytes || string(head[:len(magic)]) != magic || version == 0 {
		return 0, ErrForeign
	}
	return version, CheckVersion(version)
}

// CheckVersion refuses a format that is newer than this program.
func CheckVersion(version int) error {
	if version > Version {
		return fmt.Errorf("its format is version %d, and this Gridis reads up to version %d: use a newer Gridis", version, Version)
	}
	return nil
}

// ReadRecords is ReadFile for the records between two offsets, and its errors name no place.
func ReadRecords(source io.ReaderAt, start, size int64, visit func(Record) error) (end int64, err error) {
	r := reader{input: bufio.NewReaderSize(io.NewSectionReader(source, start, size-start), int(min(max(size-start, 4<<10), 256<<10))), left: size - start}
	for end = size - r.left; r.left > 0; end = size - r.left {
		record, err := r.next()
		if errors.Is(err, ErrDamaged) {
			err = r.diagnose()
		}
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return end, err
		}
	}
	return end, nil
}

type reader struct {
	input *bufio.Reader
	left  int64
	body  []byte
}

func (r *reader) take(n int) ([]byte, error) {
	r.body = slices.Grow(r.body[:0], n)[:n]
	r.left -= int64(n)
	_, err := io.ReadFull(r.input, r.body)
	return r.body, err
}

// next reads a record. If its length is damaged, it skips one byte, so that diagnose can
// search for the next good record.
func (r *reader) next() (Record, error) {
	if r.left < prefixBytes {
		return Record{}, ErrTorn
	}
	prefix, err := r.input.Peek(prefixBytes)
	if err != nil {
		return Record{}, err
	}
	length, checksum, ok := decodePrefix(prefix)
	if !ok {
		r.left--
		_, _ = r.input.Discard(1) // it has been peeked
		return Record{}, ErrDamaged
	}
	if length > uint64(r.left-prefixBytes) {
		return Record{}, ErrTorn
	}
	body, err := r.take(prefixBytes + int(length))
	if err != nil {
		return Record{}, err
	}
	record, ok := decodeBody(body[prefixBytes:], checksum)
	if !ok {
		return Record{}, ErrDamaged
	}
	return record, nil
}

// diagnose tells damage from a torn write, by whether a good record follows the bad one.
func (r *reader) diagnose() error {
	for {
		switch _, err := r.next(); {
		case err == nil:
			return ErrDamaged
		case !errors.Is(err, ErrDamaged):
			return err
		}
	}
}
