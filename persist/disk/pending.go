package disk

import (
	"errors"
	"io"
	"math"
	"strings"
)

const pendingSuffix = ".tmp"

// PendingFile is a file that appears under its name whole, or not at all.
type PendingFile struct {
	dir          Dir
	name         string
	file         File
	size, synced int64
	syncing      chan error // has the outcome of the last sync, once that has ended
}

// NewPendingFile starts a file, which must be published or discarded.
func NewPendingFile(dir Dir, name string) (*PendingFile, error) {
	file, err := dir.Create(name + pendingSuffix)
	if err != nil {
		return nil, err
	}
	f := &PendingFile{dir: dir, name: name, file: file, syncing: make(chan error, 1)}
	f.syncing <- nil
	return f, nil
}

// Write syncs now and then, because one sync of a large file would hold up the log's.
// It does not wait for that, since a snapshot's backlog would grow in memory meanwhile.
func (f *PendingFile) Write(p []byte) (int, error) {
	const syncBytes = 16 << 20
	n, err := f.file.WriteAt(p, f.size)
	f.size += int64(n)
	if err == nil && f.size-f.synced >= syncBytes && len(f.syncing) > 0 {
		f.synced, err = f.size, <-f.syncing
		go func(file File) { f.syncing <- errors.Join(err, file.Sync()) }(f.file)
	}
	return n, err
}

// Size is the number of bytes written.
func (f *PendingFile) Size() int64 { return f.size }

// Publish gives the file its name, in place of any other, for good.
func (f *PendingFile) Publish() error { return f.PublishAs(f.name) }

// PublishAs is Publish under another name than the one given to NewPendingFile.
func (f *PendingFile) PublishAs(name string) error {
	err := errors.Join(<-f.syncing, f.file.Sync(), f.file.Close())
	f.file = nil
	if err == nil {
		err = f.dir.Rename(f.name+pendingSuffix, name)
	}
	if err != nil {
		_ = f.dir.Remove(f.name + pendingSuffix) // or else RemovePending will
		return err
	}
	return f.dir.Sync()
}

// Discard does nothing after Publish.
func (f *PendingFile) Discard() {
	if f.file != nil {
		_, _, _ = <-f.syncing, f.file.Close(), f.dir.Remove(f.name+pendingSuffix) // or else RemovePending will
		f.file = nil
	}
}

// WriteFile publishes a small file.
func WriteFile(dir Dir, name string, contents []byte) error {
	f, err := NewPendingFile(dir, name)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(contents); err != nil {
		return err
	}
	return f.Publish()
}

// ReadFile reads all of a small file.
func ReadFile(dir Dir, name string) ([]byte, error) {
	file, err := dir.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
}

// RemovePending removes the unpublished files that a crash left behind, whose names begin with one of prefixes.
func RemovePending(dir Dir, prefixes ...string) error {
	names, err := dir.List()
	for _, name := range names {
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, pendingSuffix) {
				err = errors.Join(err, dir.Remove(name))
			}
		}
	}
	return err
}
