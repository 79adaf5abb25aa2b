package scripting

import (
	"slices"
	"strings"
)

// versionIndex follows the registry of versions, so that a deployment costs the same however many came before it.
type versionIndex map[string]*versionList // by the processor's name

type versionList struct {
	numbers  []int64 // ascending
	bySource map[string]int64
}

func (x versionIndex) swapped(old, v *Version) {
	if old != nil {
		x.remove(old)
	}
	if v != nil {
		x.add(v)
	}
}

func (x versionIndex) add(v *Version) {
	name, _, _ := strings.Cut(v.ID, "@")
	if x[name] == nil {
		x[name] = &versionList{bySource: map[string]int64{}}
	}
	list := x[name]
	at, _ := slices.BinarySearch(list.numbers, v.Number)
	list.numbers = slices.Insert(list.numbers, at, v.Number)
	list.bySource[v.Source] = max(list.bySource[v.Source], v.Number)
}

func (x versionIndex) remove(v *Version) {
	name, _, _ := strings.Cut(v.ID, "@")
	list := x[name]
	at, _ := slices.BinarySearch(list.numbers, v.Number)
	list.numbers = slices.Delete(list.numbers, at, at+1)
	// While a snapshot and the log after it are replayed, a source may for a moment have two versions.
	if list.bySource[v.Source] == v.Number {
		delete(list.bySource, v.Source)
	}
	if len(list.numbers) == 0 {
		delete(x, name)
	}
}

// withSource is the number of a processor's version that has this source, or 0.
func (x versionIndex) withSource(name, source string) int64 {
	if list := x[name]; list != nil {
		return list.bySource[source]
	}
	return 0
}

// Versions lists the numbers of a processor's versions, ascending. The result is good until the next change.
func (p *Processors) Versions(name string) []int64 {
	if list := p.index[name]; list != nil {
		return list.numbers
	}
	return nil
}
