// Package backup takes and restores backups of a running server: the format, the server's side of each, and the client's.
//
// A backup is a file of package frame. Its records are numbered from 1 by their Index:
//
//	Contents            JSON: when it was taken, and of which tenants
//	for each of those:
//	  Tenant            JSON: its name, and how many keys it has
//	  Changes...        its definitions, as batches of OpDefine
//	  Keys...           its keys and functions as an RDB file, in pieces. Term is how many keys end in the piece
//	End
package backup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"gridis/persist/frame"
	"gridis/tenant"
)

type contents struct {
	Version string // of Gridis
	Taken   time.Time
	Tenants []listing
}

// A listing has what it takes to create a tenant again.
type listing struct {
	Name    string
	Profile tenant.Profile
	// Login is the rules of its default user. The operator's are left out.
	Login []byte `json:",omitempty"`
}

type tenantHead struct {
	Name string
	Keys int
}

// A reader checks that the records are all there, and in order.
type reader struct {
	stream   *frame.Stream
	contents contents
	// Record is the one that is at hand.
	frame.Record
}

func newReader(source io.Reader) (_ *reader, err error) {
	r := new(reader)
	if r.stream, err = frame.NewStream(source); err != nil {
		return nil, err
	}
	if err := r.next(); err != nil && r.Kind != frame.Changes && r.Kind != frame.End {
		return nil, err
	}
	if r.Kind != frame.Contents {
		return nil, errors.New("it is a snapshot or a log of a data directory, and no backup")
	}
	return r, r.decode(&r.contents)
}

func (r *reader) next() (err error) {
	due := r.Index + 1
	switch r.Record, err = r.stream.Next(); {
	case err == io.EOF:
		err = frame.ErrCutShort
	case err == nil && r.Index != due:
		err = errors.New("a record is missing, or out of place")
	}
	return r.fault(err)
}

func (r *reader) fault(err error) error {
	if err != nil {
		return fmt.Errorf("at offset %d: %w", r.stream.Offset, err)
	}
	return nil
}

func (r *reader) decode(into any) error { return r.fault(json.Unmarshal(r.Data, into)) }

// finish checks that the record at hand is the End, and that nothing follows.
func (r *reader) finish() error {
	if r.Kind != frame.End {
		return r.fault(frame.ErrDamaged)
	}
	if _, err := r.stream.Next(); err != io.EOF {
		return r.fault(cmp.Or(err, errors.New("more follows the end")))
	}
	return nil
}

// keysReader reads the RDB file that starts with the record at hand, and leaves the one after it at hand.
type keysReader struct{ *reader }

func (r keysReader) Read(p []byte) (int, error) {
	for r.Kind == frame.Keys && len(r.Data) == 0 {
		if err := r.next(); err != nil {
			return 0, err
		}
	}
	if r.Kind != frame.Keys {
		return 0, io.EOF
	}
	n := copy(p, r.Data)
	r.Data = r.Data[n:]
	return n, nil
}
