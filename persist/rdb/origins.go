package rdb

import (
	"slices"

	"github.com/zeebo/xxh3"
)

// Origins remembers which file each key came from, so that an error can name both
// files that have one. It keeps only hashes. A nil Origins remembers nothing.
type Origins struct{ files []origin }

type origin struct {
	name string
	keys []uint64
}

// Begin names the file that is read next.
func (o *Origins) Begin(name string) {
	if o != nil {
		o.files = append(o.files, origin{name: name})
	}
}

func (o *Origins) add(db int, key []byte) {
	if o != nil {
		current := &o.files[len(o.files)-1]
		current.keys = append(current.keys, xxh3.HashSeed(key, uint64(db)))
	}
}

// earlier looks for a key among the files before the current one.
func (o *Origins) earlier(db int, key []byte) (name string, found bool) {
	if o == nil {
		return "", false
	}
	for _, file := range o.files[:len(o.files)-1] {
		if slices.Contains(file.keys, xxh3.HashSeed(key, uint64(db))) {
			return file.name, true
		}
	}
	return "", false
}
