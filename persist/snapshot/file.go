package snapshot

import (
	"encoding/binary"
	"errors"

	"gridis/persist/disk"
	"gridis/persist/frame"
)

// Prefix begins the name of every snapshot.
const Prefix = "snapshot"

// Mark is a snapshot's place in the log.
type Mark struct {
	Group, Term, Index uint64
	// Segment is the first of the log that may hold later records.
	Segment uint64
	// Replicas is a Raft group's membership at that place.
	Replicas []byte
}

// Writer writes a snapshot's file. It must be ended and published, or else discarded.
type Writer struct {
	*disk.PendingFile
	record []byte
}

// Create starts a file.
func Create(dir disk.Dir, name string) (*Writer, error) {
	pending, err := disk.NewPendingFile(dir, name)
	if err != nil {
		return nil, err
	}
	return &Writer{PendingFile: pending, record: frame.Head()}, nil
}

// Add writes a batch.
func (w *Writer) Add(batch []byte) error {
	return w.add(frame.Record{Kind: frame.Changes, Data: batch})
}

// End writes the last record.
func (w *Writer) End(m Mark) error {
	data := append(binary.AppendUvarint(nil, m.Segment), m.Replicas...)
	return w.add(frame.Record{Kind: frame.End, Group: m.Group, Term: m.Term, Index: m.Index, Data: data})
}

func (w *Writer) add(r frame.Record) error {
	w.record = frame.Append(w.record, r)
	_, err := w.Write(w.record)
	w.record = w.record[:0]
	return err
}

var errUnended = errors.New("the snapshot is cut short")

// Read visits a file's batches, and returns its mark and size.
func Read(dir disk.Dir, name string, visit func(batch []byte) error) (m Mark, size int64, err error) {
	ended := false
	size, err = frame.ReadFile(dir, name, func(r frame.Record) error {
		if r.Kind == frame.Changes && !ended {
			return visit(r.Data)
		}
		segment, n := binary.Uvarint(r.Data)
		if r.Kind != frame.End || ended || n <= 0 {
			return frame.ErrDamaged
		}
		m, ended = Mark{r.Group, r.Term, r.Index, segment, append([]byte(nil), r.Data[n:]...)}, true
		return nil
	})
	if err == nil && !ended || errors.Is(err, frame.ErrTorn) {
		err = &frame.Error{Path: dir.Path(name), Offset: size, Err: errUnended}
	}
	return m, size, err
}
