// Package disk is the data directory, behind an interface so that tests can make it fail.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gridis/internal/atomicfile"
)

// Dir is one directory of files. A new, renamed or removed name survives a power cut only after Sync.
type Dir interface {
	// Create makes an empty file that only its owner can read, in place of any other.
	Create(name string) (File, error)
	Open(name string) (File, error)
	Rename(from, to string) error
	Remove(name string) error
	// List gives the names in order.
	List() ([]string, error)
	Sync() error
	// Hold sets the size of the directory's reserve file, which takes up disk space for later use. If it
	// fails, Held is unchanged.
	Hold(bytes int64) error
	Held() int64
	// Path names a file in messages.
	Path(name string) string
}

// File is open for reading and writing.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Seeker
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// OSDir is a directory of the operating system, held by this process alone.
type OSDir struct {
	path string
	lock *os.File
}

// ErrInUse says that another process has the directory.
var ErrInUse = errors.New("another Gridis is using this data directory")

// OpenLocked makes a directory if it is missing, and keeps other processes out until Close.
func OpenLocked(path string) (*OSDir, error) {
	if err := makeDirectory(path, atomicfile.SyncDirectory); err != nil {
		return nil, err
	}
	d := &OSDir{path: path}
	var err error
	if d.lock, err = os.OpenFile(d.Path("lock"), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	if err := lock(d.lock); err != nil {
		return nil, errors.Join(&fs.PathError{Op: "lock", Path: path, Err: err}, d.Close())
	}
	return d, nil
}

// makeDirectory syncs the parent of each directory that it makes, or a power cut could lose all that is stored below.
func makeDirectory(path string, sync func(path string) error) error {
	var parents []string
	for p := filepath.Clean(path); p != filepath.Dir(p); p = filepath.Dir(p) {
		if _, err := os.Stat(p); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		parents = append(parents, filepath.Dir(p))
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	for _, parent := range parents {
		// A directory that may be written but not read cannot be opened for a sync.
		if err := sync(parent); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// Close lets other processes in.
func (d *OSDir) Close() error { return d.lock.Close() }

// Path implements Dir.
func (d *OSDir) Path(name string) string { return filepath.Join(d.path, name) }

// Create implements Dir.
func (d *OSDir) Create(name string) (File, error) {
	return os.OpenFile(d.Path(name), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
}

// Open implements Dir.
func (d *OSDir) Open(name string) (File, error) { return os.OpenFile(d.Path(name), os.O_RDWR, 0) }

// Rename implements Dir.
func (d *OSDir) Rename(from, to string) error { return os.Rename(d.Path(from), d.Path(to)) }

// Remove implements Dir.
func (d *OSDir) Remove(name string) error { return os.Remove(d.Path(name)) }

// List implements Dir.
func (d *OSDir) List() ([]string, error) {
	entries, err := os.ReadDir(d.path)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Sync implements Dir.
func (d *OSDir) Sync() error { return atomicfile.SyncDirectory(d.path) }
