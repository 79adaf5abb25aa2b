package disk

import (
	"errors"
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
	d := &PendingFile{dir: dir, name: name, file: file, syncing: make(chan error, 1)}
	d.syncing <- nil
	return d, nil
}

// Write syncs now and then, because one sync of a large file would hold up the log's.
// It does not wait for that, since a snapshot's backlog would grow in memory meanwhile.
func (d *PendingFile) Write(p []byte) (int, error) {
	const syncBytes = 16 << 20
	n, err := d.file.WriteAt(p, d.size)
	d.size += int64(n)
	if err == nil && d.size-d.synced >= syncBytes && len(d.syncing) > 0 {
		d.synced, err = d.size, <-d.syncing
		go func(file File) { d.syncing <- errors.Join(err, file.Sync()) }(d.file)
	}
	return n, err
}

// Size is the number of bytes written.
func (d *PendingFile) Size() int64 { return d.size }

// Publish gives the file its name, in place of any other, for good.
func (d *PendingFile) Publish() error { return d.PublishAs(d.name) }

// PublishAs is Publish under another name than the one given to NewPendingFile.
func (d *PendingFile) PublishAs(name string) error {
	err := errors.Join(<-d.syncing, d.file.Sync(), d.file.Close())
	d.file = nil
	if err == nil {
		err = d.dir.Rename(d.name+pendingSuffix, name)
	}
	if err != nil {
		_ = d.dir.Remove(d.name + pendingSuffix) // or else RemovePending will
		return err
	}
	return d.dir.Sync()
}

// Discard does nothing after Publish.
func (d *PendingFile) Discard() {
	if d.file != nil {
		_, _, _ = <-d.syncing, d.file.Close(), d.dir.Remove(d.name+pendingSuffix) // or else RemovePending will
		d.file = nil
	}
}

// WriteFile publishes a small file.
func WriteFile(dir Dir, name string, contents []byte) error {
	d, err := NewPendingFile(dir, name)
	if err != nil {
		return err
	}
	defer d.Discard()
	if _, err := d.Write(contents); err != nil {
		return err
	}
	return d.Publish()
}

// IsPending reports whether a name is that of a file that has not been published.
func IsPending(name string) bool { return strings.HasSuffix(name, pendingSuffix) }

// RemovePending removes those that a crash left behind, whose names begin with one of prefixes.
func RemovePending(dir Dir, prefixes ...string) error {
	names, err := dir.List()
	for _, name := range names {
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) && IsPending(name) {
				err = errors.Join(err, dir.Remove(name))
			}
		}
	}
	return err
}
