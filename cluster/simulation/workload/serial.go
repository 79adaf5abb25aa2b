package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file checks that transactions on logs are strictly serializable. A log is a key that is only appended to, so its
// last value shows the order of all its writes, and any read shows its own place in that order. That gives every pair of
// transactions that must be ordered, with no search. The history is right if and only if those pairs form no cycle.

// A transaction appends its id to some logs, and reads some. Its reads come before its appends.
type transaction struct {
	id       string
	appended []string
	saw      map[string][]string // the ids in each log that it read
	// after, if not nil, was sent before it on the same connection.
	after *transaction

	outcome        Outcome
	call, returned int64
}

func (t *transaction) String() string { return fmt.Sprintf("%s [%d,%d]", t.id, t.call, t.returned) }

// checkSerial returns why no order of the transactions explains what they saw, and what the logs hold in the end, or nil.
func checkSerial(history []*transaction, final map[string][]string) error {
	committed, err := findCommitted(history, final)
	if err != nil {
		return err
	}
	g := precedence{}
	for _, key := range slices.Sorted(maps.Keys(final)) {
		for i, ids := 1, final[key]; i < len(ids); i++ {
			g.add(committed[ids[i-1]], committed[ids[i]], "appended to "+key+" before")
		}
	}
	var acknowledged []*transaction
	for _, t := range history {
		if t.outcome != Acknowledged {
			continue
		}
		acknowledged = append(acknowledged, t)
		if t.after != nil && t.after.outcome == Acknowledged {
			g.add(t.after, t, "was sent before")
		}
		for key, saw := range t.saw {
			ids := final[key]
			if len(saw) > len(ids) || !slices.Equal(saw, ids[:len(saw)]) {
				return fmt.Errorf("transaction %v saw %v in %s, which ends as %v", t, saw, key, ids)
			}
			if len(saw) > 0 {
				g.add(committed[saw[len(saw)-1]], t, "was seen in "+key+" by")
			}
			if len(saw) < len(ids) && ids[len(saw)] != t.id {
				g.add(t, committed[ids[len(saw)]], "did not see in "+key)
			}
		}
	}
	g.addRealTime(acknowledged, history)
	return g.findCycle(history)
}

// findCommitted returns by their ids the transactions whose appends are there. Each must be there whole, or not at all.
func findCommitted(history []*transaction, final map[string][]string) (map[string]*transaction, error) {
	foundIn := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(final)) {
		for _, id := range final[key] {
			foundIn[id] = append(foundIn[id], key)
		}
	}
	committed := map[string]*transaction{}
	for _, t := range history {
		found := foundIn[t.id]
		isWhole := slices.Equal(found, slices.Sorted(slices.Values(t.appended)))
		if len(found) > 0 && (!isWhole || t.outcome == NotRun) || t.outcome == Acknowledged && !isWhole {
			return nil, fmt.Errorf("transaction %v, which is %s, appended to %v and is in %v", t, t.outcome, t.appended, found)
		}
		if len(found) > 0 {
			committed[t.id] = t
		}
	}
	for id, keys := range foundIn {
		if committed[id] == nil {
			return nil, fmt.Errorf("%v have %q, which nobody appended", keys, id)
		}
	}
	return committed, nil
}

// A precedence graph has, for each transaction, some that must come after it.
type precedence map[*transaction][]edge

type edge struct {
	to  *transaction
	why string
}

func (g precedence) add(from, to *transaction, why string) { g[from] = append(g[from], edge{to, why}) }

// addRealTime puts each acknowledged transaction before all that began after its reply. A chain of stand-ins, one for
// each reply, saves an edge for every pair.
func (g precedence) addRealTime(acknowledged, all []*transaction) {
	slices.SortFunc(acknowledged, func(a, b *transaction) int { return cmp.Compare(a.returned, b.returned) })
	replies := make([]*transaction, len(acknowledged))
	for i, t := range acknowledged {
		replies[i] = &transaction{returned: t.returned}
		g.add(t, replies[i], "ended before the start of")
		if i > 0 {
			g.add(replies[i-1], replies[i], "")
		}
	}
	for _, t := range all {
		earlier, _ := slices.BinarySearchFunc(replies, t.call, func(r *transaction, call int64) int { return cmp.Compare(r.returned, call) })
		if earlier > 0 {
			g.add(replies[earlier-1], t, "")
		}
	}
}

// findCycle describes the first that it finds.
func (g precedence) findCycle(starts []*transaction) error {
	var path []string
	depths, cleared := map[*transaction]int{}, map[*transaction]bool{}
	var visit func(*transaction) error
	visit = func(t *transaction) error {
		if depth, visited := depths[t]; cleared[t] {
			return nil
		} else if visited {
			return fmt.Errorf("there is a cycle: %sthe first", strings.Join(path[depth:], ""))
		}
		depths[t] = len(path)
		for _, e := range g[t] {
			step := ""
			if e.why != "" {
				step = fmt.Sprintf("%v %s ", t, e.why)
			}
			path = append(path, step)
			if err := visit(e.to); err != nil {
				return err
			}
			path = path[:len(path)-1]
		}
		cleared[t] = true
		return nil
	}
	for _, t := range starts {
		if err := visit(t); err != nil {
			return err
		}
	}
	return nil
}
