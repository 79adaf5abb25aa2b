package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// allocate gives a file the blocks between two offsets.
func allocate(file *os.File, from, to int64) error {
	// An attempt that cannot succeed would fill the disk for a moment, and fail the writes of others.
	var stat unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &stat) == nil && stat.Blocks > 0 && stat.Bavail < uint64(to-from)/uint64(max(stat.Bsize, 1)) {
		return unix.ENOSPC
	}
	for {
		switch err := unix.Fallocate(int(file.Fd()), 0, from, to-from); {
		case errors.Is(err, errors.ErrUnsupported):
			return writeZeros(file, from, to)
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
}
