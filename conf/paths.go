package conf

import (
	"slices"
	"strings"
)

// pathList is a setting that names several files. Each word of each use adds one, and "" drops those so far.
type pathList struct{ target *[]string }

func (v pathList) String() string { return strings.Join(*v.target, " ") }

func (v pathList) Set(path string) error {
	if path == "" {
		*v.target = nil
		return nil
	}
	*v.target = append(slices.Clip(*v.target), path)
	return nil
}
