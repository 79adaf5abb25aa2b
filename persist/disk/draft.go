package disk

import (
	"errors"
	"strings"
)

const draftSuffix = ".tmp"

// Draft is a file that appears under its name whole, or not at all.
type Draft struct {
	dir          Dir
	name         string
	file         File
	size, synced int64
	syncing      chan error // has the outcome of the last sync, once that has ended
}

// NewDraft starts a file, which must be published or discarded.
func NewDraft(dir Dir, name string) (*Draft, error) {
	file, err := dir.Create(name + draftSuffix)
	if err != nil {
		return nil, err
	}
	d := &Draft{dir: dir, name: name, file: file, syncing: make(chan error, 1)}
	d.syncing <- nil
	return d, nil
}

// Write syncs now and then, because one sync of a large file would hold up the log's.
// It does not wait for that, since a snapshot's backlog would grow in memory meanwhile.
func (d *Draft) Write(p []byte) (int, error) {
	const syncBytes = 16 << 20
	n, err := d.file.WriteAt(p, d.size)
	if d.size += int64(n); err == nil && d.size-d.synced >= syncBytes && len(d.syncing) > 0 {
		d.synced, err = d.size, <-d.syncing
		go func(file File) { d.syncing <- errors.Join(err, file.Sync()) }(d.file)
	}
	return n, err
}

// Size is the number of bytes written.
func (d *Draft) Size() int64 { return d.size }

// Publish gives the file its name, in place of any other, for good.
func (d *Draft) Publish() error { return d.PublishAs(d.name) }

// PublishAs is Publish under another name than the one that the draft was started with.
func (d *Draft) PublishAs(name string) error {
	err := errors.Join(<-d.syncing, d.file.Sync(), d.file.Close())
	if d.file = nil; err == nil {
		err = d.dir.Rename(d.name+draftSuffix, name)
	}
	if err != nil {
		_ = d.dir.Remove(d.name + draftSuffix) // or else RemoveDrafts will
		return err
	}
	return d.dir.Sync()
}

// Discard does nothing after Publish.
func (d *Draft) Discard() {
	if d.file != nil {
		_, _, _ = <-d.syncing, d.file.Close(), d.dir.Remove(d.name+draftSuffix) // or else RemoveDrafts will
		d.file = nil
	}
}

// WriteFile publishes a small file.
func WriteFile(dir Dir, name string, contents []byte) error {
	d, err := NewDraft(dir, name)
	if err != nil {
		return err
	}
	defer d.Discard()
	if _, err := d.Write(contents); err != nil {
		return err
	}
	return d.Publish()
}

// IsDraft reports whether a name is that of a file that has not been published.
func IsDraft(name string) bool { return strings.HasSuffix(name, draftSuffix) }

// RemoveDrafts removes those that a crash left behind, whose names begin with one of prefixes.
func RemoveDrafts(dir Dir, prefixes ...string) error {
	names, err := dir.List()
	for _, name := range names {
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) && IsDraft(name) {
				err = errors.Join(err, dir.Remove(name))
			}
		}
	}
	return err
}
