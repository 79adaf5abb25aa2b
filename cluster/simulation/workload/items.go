package workload

import (
	"maps"
	"slices"
	"sync"
)

// items are unique values that are each added once, and must each be found once if that was acknowledged.
type items struct {
	run  *Run
	noun string

	mu    sync.Mutex
	added map[string]Outcome
	found map[string]int
	// mayBeLost counts the removals of unknown outcome, each of which may have taken one.
	mayBeLost int
}

func newItems(r *Run, noun string) *items {
	return &items{run: r, noun: noun, added: map[string]Outcome{}, found: map[string]int{}}
}

func (it *items) add(item string, outcome Outcome) {
	it.mu.Lock()
	defer it.mu.Unlock()
	it.added[item] = outcome
}

func (it *items) find(found ...string) {
	it.mu.Lock()
	defer it.mu.Unlock()
	for _, item := range found {
		it.found[item]++
	}
}

// removal counts a request that removes an item, if it is not known whether it did.
func (it *items) removal(outcome Outcome) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if outcome == Unknown {
		it.mayBeLost++
	}
}

// missing lists the items that were acknowledged, and have not been found.
func (it *items) missing() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(it.added)), func(item string) bool { return it.added[item] != Acknowledged || it.found[item] > 0 })
}

func (it *items) check() {
	for _, item := range slices.Sorted(maps.Keys(it.found)) {
		if outcome, sent := it.added[item]; !sent || outcome == NotRun {
			it.run.Failf("%s %s is there, though it was refused or never sent", it.noun, item)
		} else if it.found[item] > 1 {
			it.run.Failf("%s %s was found %d times", it.noun, item, it.found[item])
		}
	}
	if missing := it.missing(); len(missing) > it.mayBeLost {
		it.run.Failf("%s %s was acknowledged and is lost: %d are in all, and failed requests can have taken %d", it.noun, missing[0], len(missing), it.mayBeLost)
	}
	if len(it.found) == 0 {
		it.run.Failf("no %s was ever found", it.noun)
	}
}
