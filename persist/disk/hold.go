package disk

import (
	"errors"
	"os"
)

// ReserveName is the file that takes up a directory's reserved space.
const ReserveName = "reserve"

// Held implements Dir.
func (d *OSDir) Held() int64 {
	info, err := os.Stat(d.Path(ReserveName))
	if err != nil {
		return 0
	}
	return info.Size()
}

// Hold implements Dir.
func (d *OSDir) Hold(bytes int64) error {
	held := d.Held()
	if bytes == held {
		return nil
	}
	if bytes < held {
		return os.Truncate(d.Path(ReserveName), bytes)
	}
	file, err := os.OpenFile(d.Path(ReserveName), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = allocate(file, held, bytes); err != nil {
		err = errors.Join(err, file.Truncate(held))
	}
	return errors.Join(err, file.Close())
}

// writeZeros is allocate for a system that has no faster way.
func writeZeros(file *os.File, from, to int64) error {
	zeros := make([]byte, 64<<10)
	for ; from < to; from += int64(len(zeros)) {
		if _, err := file.WriteAt(zeros[:min(to-from, int64(len(zeros)))], from); err != nil {
			return err
		}
	}
	return nil
}
