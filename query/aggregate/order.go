package aggregate

import (
	"bytes"
	"slices"
	"strconv"

	"gridis/query/value"
	"gridis/store/pack"
)

// appendToTuple adds a text, or nil, to the Text of a group of several attributes.
func appendToTuple(tuple, text []byte) []byte {
	if text == nil {
		return append(tuple, 0)
	}
	return pack.Append(append(tuple, 1), text)
}

// Texts is a group's value for each of GroupBy, with nil where its entries lack one.
func (t *Table) Texts(g *Group) [][]byte {
	texts := make([][]byte, len(t.GroupBy))
	if len(texts) == 1 {
		texts[0] = g.Text
		return texts
	}
	for i, rest := 0, g.Text; i < len(texts); i++ {
		present := rest[0] == 1
		rest = rest[1:]
		if present {
			texts[i], rest = pack.Next(rest)
		}
	}
	return texts
}

// SortKey names a field of the groups: those of GroupBy come first, and then the columns.
type SortKey struct {
	Field      int
	Descending bool
}

// Sort puts groups in order, by value as SORTBY does entries. Ties keep their places.
func (t *Table) Sort(groups []*Group, order []SortKey) {
	type ranked struct {
		ranks []byte
		group *Group
	}
	all := make([]ranked, len(groups))
	for i, g := range groups {
		all[i].group = g
		for _, key := range order {
			start, text := len(all[i].ranks), t.field(g, key.Field)
			if text == nil {
				all[i].ranks = value.AppendMissing(all[i].ranks)
			} else {
				all[i].ranks = value.AppendRank(all[i].ranks, text)
			}
			if key.Descending {
				value.Reverse(all[i].ranks[start:])
			}
		}
		if len(t.GroupBy) > 1 {
			all[i].ranks = append(all[i].ranks, g.Text...) // 1 and 1.0 have one rank, and members' tables no one order
		}
		t.Borrow(cap(all[i].ranks))
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return bytes.Compare(a.ranks, b.ranks) })
	for i := range all {
		groups[i] = all[i].group
	}
}

func (t *Table) field(g *Group, field int) []byte {
	if field < len(t.GroupBy) {
		return t.Texts(g)[field]
	}
	field -= len(t.GroupBy)
	switch cell := &g.Cells[field]; t.Columns[field].Function {
	case Count:
		return strconv.AppendInt(nil, int64(g.Entries), 10)
	case Sum:
		return cell.Sum()
	case Average:
		return cell.Average()
	case Distinct:
		return strconv.AppendInt(nil, int64(len(cell.texts)), 10)
	default:
		return cell.Extreme
	}
}
