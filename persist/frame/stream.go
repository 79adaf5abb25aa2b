package frame

import (
	"bytes"
	"errors"
	"io"
)

// IsHead reports whether a file's first bytes are those of this format.
func IsHead(start []byte) bool { return bytes.HasPrefix(start, []byte(magic)) }

// ErrCutShort says that a Stream has ended within a record.
var ErrCutShort = errors.New("it is cut short")

// Stream reads a file from start to end, without knowing its length. It takes any bad record for damage.
type Stream struct {
	// Offset is the length of all that has been read and found good.
	Offset int64
	// Fit, if not nil, may refuse a record by its length.
	Fit func(bytes int) error

	source io.Reader
	body   bytes.Buffer // it grows as the bytes come, whatever length a record declares
}

// NewStream reads a file's head.
func NewStream(source io.Reader) (*Stream, error) {
	s := &Stream{source: source}
	if err := s.read(HeadBytes); err != nil {
		return nil, cutShort(err)
	}
	_, err := ReadHead(bytes.NewReader(s.body.Bytes()))
	s.Offset = int64(HeadBytes)
	return s, err
}

func (s *Stream) read(length int) error {
	s.body.Reset()
	_, err := io.CopyN(&s.body, s.source, int64(length))
	return err
}

func cutShort(err error) error {
	if err == io.EOF {
		return ErrCutShort
	}
	return err
}

// Next returns io.EOF after the last record. The data is good until the next call.
func (s *Stream) Next() (Record, error) {
	const maxBytes = 1 << 30
	if err := s.read(prefixBytes); err != nil && s.body.Len() == 0 {
		return Record{}, err
	} else if err != nil {
		return Record{}, cutShort(err)
	}
	length, checksum, ok := decodePrefix(s.body.Bytes())
	if !ok || length > maxBytes {
		return Record{}, ErrDamaged
	}
	if s.Fit != nil {
		if err := s.Fit(int(length)); err != nil {
			return Record{}, err
		}
	}
	if err := s.read(int(length)); err != nil {
		return Record{}, cutShort(err)
	}
	record, ok := decodeBody(s.body.Bytes(), checksum)
	if !ok {
		return Record{}, ErrDamaged
	}
	s.Offset += prefixBytes + int64(length)
	return record, nil
}
