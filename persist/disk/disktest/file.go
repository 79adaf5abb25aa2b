package disktest

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"syscall"
)

// inode is guarded by its Dir's lock.
type inode struct {
	data, synced []byte
	// unsynced has the bounds of each write since the last sync, so that the next need not copy the whole file.
	unsynced [][2]int
	// spoiled says that a sync has failed. As on Linux, later ones then succeed without saving what that one lost.
	spoiled bool
}

// survivor has the size of any moment since the last sync. Each small block is as it was then or as it is now, in no order.
func (n *inode) survivor(luck *rand.Rand) []byte {
	const blockBytes = 16
	if len(n.data) < len(n.synced) || luck.IntN(4) == 0 {
		return n.synced
	}
	kept := make([]byte, len(n.data))
	copy(kept, n.synced)
	lossRate := luck.Float64() * luck.Float64()
	for at := 0; at < len(kept); at += blockBytes {
		if luck.Float64() >= lossRate {
			copy(kept[at:], n.data[at:min(at+blockBytes, len(kept))])
		}
	}
	if luck.IntN(2) == 0 {
		kept = kept[:len(n.synced)+luck.IntN(len(kept)-len(n.synced)+1)]
	}
	return kept
}

func resized(data []byte, size int) []byte {
	return append(data[:min(size, len(data))], make([]byte, max(size-len(data), 0))...)
}

func (n *inode) resize(size int) {
	if size > len(n.data) {
		n.unsynced = append(n.unsynced, [2]int{len(n.data), size})
	}
	n.data = resized(n.data, size)
}

func (n *inode) sync() {
	n.synced = resized(n.synced, len(n.data))
	for _, bounds := range n.unsynced {
		from, to := min(bounds[0], len(n.data)), min(bounds[1], len(n.data))
		copy(n.synced[from:], n.data[from:to])
	}
	n.unsynced = n.unsynced[:0]
}

func (n *inode) clone() *inode {
	return &inode{slices.Clone(n.data), slices.Clone(n.synced), slices.Clone(n.unsynced), n.spoiled}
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
	var full error
	err = f.change(Write, func(failed bool) {
		if failed {
			p = p[:len(p)/2]
		}
		if excess := offset + int64(len(p)-len(f.node.data)) - f.dir.free(); excess > 0 {
			p, full = p[:int64(len(p))-excess], syscall.ENOSPC
		}
		f.node.resize(max(len(f.node.data), int(offset)+len(p)))
		n = copy(f.node.data[offset:], p)
		f.node.unsynced = append(f.node.unsynced, [2]int{int(offset), int(offset) + n})
	})
	return n, cmp.Or(err, full)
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
		f.node.spoiled = f.node.spoiled || failed
		if !f.node.spoiled {
			f.node.sync()
		}
	})
}

func (f *file) Close() error {
	f.dir.mu.Lock()
	defer f.dir.mu.Unlock()
	f.closed = true
	return nil
}
