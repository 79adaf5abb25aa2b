package disktest

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
)

// inode is guarded by its Dir's lock.
type inode struct {
	data, synced []byte
	// spoiled says that a sync has failed. As on Linux, later ones then succeed without saving what that one lost.
	spoiled bool
}

func (n *inode) survivor(luck *rand.Rand) []byte {
	if !bytes.HasPrefix(n.data, n.synced) || luck.IntN(2) == 0 {
		return n.synced
	}
	kept := slices.Clone(n.data[:len(n.synced)+luck.IntN(len(n.data)-len(n.synced)+1)])
	if luck.IntN(2) == 0 { // the size reached the disk, and not all the data
		kept = append(kept, make([]byte, len(n.data)-len(kept))...)
	}
	return kept
}

func (n *inode) resize(size int) {
	n.data = append(n.data[:min(size, len(n.data))], make([]byte, max(size-len(n.data), 0))...)
}

type file struct {
	dir    *Dir
	name   string
	node   *inode
	closed bool
}

func (f *file) change(op Op, work func(failed bool)) (err error) {
	failure := f.dir.change(op, f.name, func(failed bool) {
		if f.closed {
			err = fs.ErrClosed
		} else {
			work(failed)
		}
	})
	return cmp.Or(failure, err)
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.dir.mu.Lock()
	defer f.dir.mu.Unlock()
	return bytes.NewReader(f.node.data).ReadAt(p, offset)
}

// WriteAt writes half when it fails, as on a disk that fills up.
func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.change(Write, func(failed bool) {
		if failed {
			p = p[:len(p)/2]
		}
		f.node.resize(max(len(f.node.data), int(offset)+len(p)))
		n = copy(f.node.data[offset:], p)
	})
	return n, err
}

// Seek is only for learning the size.
func (f *file) Seek(offset int64, whence int) (int64, error) {
	f.dir.mu.Lock()
	defer f.dir.mu.Unlock()
	if offset != 0 || whence != io.SeekEnd {
		return 0, fs.ErrInvalid
	}
	return int64(len(f.node.data)), nil
}

func (f *file) Truncate(size int64) error {
	return f.change(Truncate, func(failed bool) {
		if !failed {
			f.node.resize(int(size))
		}
	})
}

func (f *file) Sync() error {
	return f.change(Sync, func(failed bool) {
		if f.node.spoiled = f.node.spoiled || failed; !f.node.spoiled {
			f.node.synced = append(f.node.synced[:0], f.node.data...)
		}
	})
}

func (f *file) Close() error {
	f.dir.mu.Lock()
	defer f.dir.mu.Unlock()
	f.closed = true
	return nil
}
