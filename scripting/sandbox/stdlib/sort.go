package stdlib

import (
	lua "github.com/yuin/gopher-lua"

	"gridis/scripting/sandbox"
)

// A sorter is a quicksort on the median of three. It makes the comparisons that Lua makes, in the same order, so
// that items which compare equal end up as they do in Redis.
type sorter struct {
	state *sandbox.State
	table *lua.LTable
	order *lua.LFunction // or nil for <
}

func sortTable(s *sandbox.State) int {
	q := sorter{state: s, table: s.Table(1)}
	if s.Arg(2) != lua.LNil {
		q.order = s.Function(2)
	}
	q.sort(1, sandbox.Len(q.table))
	return 0
}

func (q sorter) at(i int) lua.LValue { return sandbox.GetInt(q.table, i) }

func (q sorter) less(a, b lua.LValue) bool {
	if q.order != nil {
		return lua.LVAsBool(q.state.Invoke(q.order, a, b))
	}
	q.state.Step(1)
	return q.state.Less(a, b)
}

func (q sorter) swap(i, j int) {
	a, b := q.at(i), q.at(j)
	q.state.SetInt(q.table, i, b)
	q.state.SetInt(q.table, j, a)
}

// arrange puts two items in order, and reports whether it had to swap them.
func (q sorter) arrange(i, j int) bool {
	wrong := q.less(q.at(j), q.at(i))
	if wrong {
		q.swap(i, j)
	}
	return wrong
}

func (q sorter) sort(low, high int) {
	for low < high {
		q.arrange(low, high)
		if high-low == 1 {
			return
		}
		middle := (low + high) / 2
		if !q.arrange(low, middle) {
			q.arrange(middle, high)
		}
		if high-low == 2 {
			return
		}
		// Recursion takes the shorter side, so its depth is logarithmic.
		if split := q.partition(low, middle, high); split-low < high-split {
			q.sort(low, split-1)
			low = split + 1
		} else {
			q.sort(split+1, high)
			high = split - 1
		}
	}
}

// partition returns where the middle item belongs, with none greater before it and none less after it.
func (q sorter) partition(low, middle, high int) int {
	pivot := q.at(middle)
	q.swap(middle, high-1)
	for up, down := low+1, high-2; ; up, down = up+1, down-1 {
		for ; q.less(q.at(up), pivot); up++ {
			q.checkOrder(up <= high)
		}
		for ; q.less(pivot, q.at(down)); down-- {
			q.checkOrder(down >= low)
		}
		if down < up {
			q.swap(high-1, up)
			return up
		}
		q.swap(up, down)
	}
}

func (q sorter) checkOrder(inRange bool) {
	if !inRange {
		q.state.Errorf("invalid order function for sorting")
	}
}
