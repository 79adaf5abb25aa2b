// Package disktest is a data directory in memory, which can fail and lose power.
package disktest

import (
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"

	"gridis/persist/disk"
)

// Op names a call that changes the disk.
type Op string

// The calls that can fail.
const (
	Create   Op = "create"
	Write    Op = "write"
	Truncate Op = "truncate"
	Sync     Op = "sync"
	Rename   Op = "rename"
	Remove   Op = "remove"
	SyncDir  Op = "sync directory"
)

type listing map[string]*inode

// Dir implements disk.Dir.
type Dir struct {
	mu       sync.Mutex
	listings []listing // as last synced, and then after each change since
	hook     func(Op, string) error

	capacity, held int64
}

// New returns a directory that has these files, synced.
func New(files map[string][]byte) *Dir {
	names := listing{}
	for name, data := range files {
		names[name] = &inode{data: slices.Clone(data), synced: slices.Clone(data)}
	}
	return &Dir{listings: []listing{names}, capacity: math.MaxInt64}
}

// Before has hook called, under no lock, before each change with the file's name. An error fails the call. nil is none.
func (d *Dir) Before(hook func(op Op, name string) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hook = hook
}

// SetFree changes the size of the disk, so that it has room for just so many more bytes.
func (d *Dir) SetFree(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.capacity += bytes - d.free()
}

func (d *Dir) free() int64 {
	free := d.capacity - d.held
	for _, node := range d.names() {
		free -= int64(len(node.data))
	}
	return free
}

// Hold implements disk.Dir.
func (d *Dir) Hold(bytes int64) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if bytes-d.held > d.free() {
		return syscall.ENOSPC
	}
	d.held = bytes
	return nil
}

// Held implements disk.Dir.
func (d *Dir) Held() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.held
}

// Files is a copy of what killing the process would leave.
func (d *Dir) Files() map[string][]byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	files := map[string][]byte{}
	for name, node := range d.names() {
		files[name] = slices.Clone(node.data)
	}
	return files
}

// Clone is the disk as the next process finds it, after this one is killed. What was not synced can still be lost.
func (d *Dir) Clone() *Dir {
	d.mu.Lock()
	defer d.mu.Unlock()
	clone, nodes := &Dir{capacity: d.capacity, held: d.held}, map[*inode]*inode{}
	for _, names := range d.listings {
		names = maps.Clone(names)
		for name, node := range names {
			if nodes[node] == nil {
				nodes[node] = node.clone()
			}
			names[name] = nodes[node]
		}
		clone.listings = append(clone.listings, names)
	}
	return clone
}

// PowerCut is a copy of what losing power might leave: all that was synced, and
// of the later changes to the names and to each file, as many as luck says.
func (d *Dir) PowerCut(luck *rand.Rand) *Dir {
	d.mu.Lock()
	defer d.mu.Unlock()
	files, names := map[string][]byte{}, d.listings[luck.IntN(len(d.listings))]
	for _, name := range slices.Sorted(maps.Keys(names)) {
		files[name] = names[name].survivor(luck)
	}
	return New(files)
}

func (d *Dir) names() listing { return d.listings[len(d.listings)-1] }

// change runs work under the lock, and tells it whether the call is to fail.
func (d *Dir) change(op Op, name string, work func(failed bool)) (err error) {
	d.mu.Lock()
	hook := d.hook
	d.mu.Unlock()
	if hook != nil {
		if err = hook(op, name); err != nil {
			err = &fs.PathError{Op: string(op), Path: name, Err: err}
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	work(err != nil)
	return err
}

func (d *Dir) relist(op Op, name string, edit func(listing)) (err error) {
	missing := false
	err = d.change(op, name, func(failed bool) {
		missing = op != Create && d.names()[name] == nil
		if !failed && !missing {
			d.listings = append(d.listings, maps.Clone(d.names()))
			edit(d.names())
		}
	})
	if missing {
		return &fs.PathError{Op: string(op), Path: name, Err: fs.ErrNotExist}
	}
	return err
}

// Create implements disk.Dir.
func (d *Dir) Create(name string) (disk.File, error) {
	if err := d.relist(Create, name, func(names listing) { names[name] = new(inode) }); err != nil {
		return nil, err
	}
	return d.Open(name)
}

// Open implements disk.Dir.
func (d *Dir) Open(name string) (disk.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if node := d.names()[name]; node != nil {
		return &file{dir: d, name: name, node: node}, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// Rename implements disk.Dir.
func (d *Dir) Rename(from, to string) error {
	return d.relist(Rename, from, func(names listing) {
		names[to] = names[from]
		delete(names, from)
	})
}

// Remove implements disk.Dir.
func (d *Dir) Remove(name string) error {
	return d.relist(Remove, name, func(names listing) { delete(names, name) })
}

// List implements disk.Dir.
func (d *Dir) List() ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(maps.Keys(d.names())), nil
}

// Sync implements disk.Dir.
func (d *Dir) Sync() error {
	return d.change(SyncDir, "", func(failed bool) {
		if !failed {
			d.listings = []listing{d.names()}
		}
	})
}

// Path implements disk.Dir.
func (d *Dir) Path(name string) string { return name }
