package vectorset

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sort"
)

// The IDs lie in the order of their names, in runs. No run is empty, and no two neighbours would fit in half of one.
const maxRun = 256

type position struct{ run, index int }

// seek finds where a name is, or belongs.
func (l *large) seek(name []byte) (at position, found bool) {
	if len(l.runs) == 0 {
		return at, false
	}
	at.run = sort.Search(len(l.runs)-1, func(i int) bool { return bytes.Compare(l.name(l.runs[i+1][0]), name) > 0 })
	at.index, found = slices.BinarySearchFunc(l.runs[at.run], name, func(id uint32, name []byte) int { return bytes.Compare(l.name(id), name) })
	return at, found
}

func (l *large) list(id uint32) {
	at, _ := l.seek(l.name(id))
	if len(l.runs) == 0 {
		l.replaceRuns(0, 0, []uint32{id})
		return
	}
	run := slices.Concat(l.runs[at.run][:at.index], []uint32{id}, l.runs[at.run][at.index:])
	if len(run) > maxRun {
		l.replaceRuns(at.run, at.run+1, slices.Clone(run[:maxRun/2]), slices.Clone(run[maxRun/2:]))
	} else {
		l.replaceRuns(at.run, at.run+1, run)
	}
}

func (l *large) unlist(id uint32) {
	at, _ := l.seek(l.name(id))
	first, end := at.run, at.run+1
	run := slices.Concat(l.runs[first][:at.index], l.runs[first][at.index+1:])
	if first > 0 && len(l.runs[first-1])+len(run) <= maxRun/2 {
		first--
		run = slices.Concat(l.runs[first], run)
	}
	if end < len(l.runs) && len(run)+len(l.runs[end]) <= maxRun/2 {
		run = slices.Concat(run, l.runs[end])
		end++
	}
	if len(run) == 0 {
		l.replaceRuns(first, end)
	} else {
		l.replaceRuns(first, end, run)
	}
}

// replaceRuns is the only way that runs change. None is written in place, so a clone may share them.
func (l *large) replaceRuns(first, end int, runs ...[]uint32) {
	l.runBytes += bytesOf(runs) - bytesOf(l.runs[first:end])
	l.runs = slices.Replace(l.runs, first, end, runs...)
}

func bytesOf(runs [][]uint32) (size int64) {
	const sliceBytes = 24
	for _, run := range runs {
		size += int64(sliceBytes + 4*cap(run))
	}
	return size
}

func (l *large) random() uint32 {
	for {
		if run, index := l.runs[rand.IntN(len(l.runs))], rand.IntN(maxRun); index < len(run) {
			return run[index]
		}
	}
}
