// Package atomicfile replaces a file so that it has the old contents or the new, whenever the machine stops.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Write returns once the file is on the disk. It replaces a symbolic link at path, not the file that the link names.
func Write(path, text string, mode fs.FileMode) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if mode != 0o600 { // which it has already, and some file systems refuse any Chmod
		err = errors.Join(err, file.Chmod(mode))
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	return Replace(file, path)
}

// Replace closes a file that has been written, and renames it within its directory.
func Replace(file *os.File, path string) error {
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return SyncDirectory(filepath.Dir(path))
}

// SyncDirectory makes a rename survive a power cut.
func SyncDirectory(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
