package keyset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gridis/command"
	"gridis/query"
	"gridis/query/aggregate"
	"gridis/resp"
	"gridis/store"
)

const maxColumns = 64

// summary is the options of KEYSET.AGGREGATE.
type summary struct {
	aggregate.Request
	order         []aggregate.SortKey
	offset, count int
}

// fields names those of each group.
func (s *summary) fields() (names []string) {
	for _, name := range s.GroupBy {
		names = append(names, string(name))
	}
	for _, column := range s.Columns {
		names = append(names, column.String())
	}
	return names
}

func summarize(c *command.Call) error {
	s, err := readAggregate(readOptions(c, 2))
	if err != nil {
		return err
	}
	queries, err := newQueries(c)
	if err != nil {
		return err
	}
	s.Limit = queries[0].search.MaxResults
	table, err := aggregateAll(c, queries, s.Request)
	if err != nil {
		return err
	}
	w, groups, names := c.Reply, table.Groups(), s.fields()
	if s.order != nil {
		table.Sort(groups, s.order)
	}
	groups = groups[min(s.offset, len(groups)):]
	groups = groups[:min(s.count, len(groups))]
	w.Array(len(groups))
	for _, g := range groups {
		w.Map(len(names))
		for i, text := range table.Texts(g) {
			w.Field(names[i]).BulkOrNull(text)
		}
		for i, column := range s.Columns {
			writeCell(w.Field(names[len(s.GroupBy)+i]), column.Function, g, &g.Cells[i])
		}
	}
	return nil
}

type aggregation struct {
	Query   *Query
	Request aggregate.Request
}

var aggregateRows = command.NewPart("keyset.aggregate", aggregationFormat, tableFormat, func(c *command.Call, a aggregation, shards store.Shards) (*aggregate.Table, error) {
	s, err := a.Query.Search(c)
	if err != nil {
		return nil, err
	}
	return s.Aggregate(a.Request, shards)
})

func aggregateAll(c *command.Call, queries []*Query, request aggregate.Request) (*aggregate.Table, error) {
	var parts []*aggregate.Table
	for _, q := range queries {
		some, err := aggregateRows.Gather(c, aggregation{q, request}, store.AllShards)
		if err != nil {
			return nil, err
		}
		parts = append(parts, some...)
	}
	if len(queries) == 1 && !c.Coordinates() {
		return parts[0], nil
	}
	table := aggregate.NewTable(request)
	table.Borrow = c.Tx.Borrow
	for _, part := range parts {
		table.Merge(part)
	}
	return table, table.Err()
}

func readAggregate(o *options) (s summary, err error) {
	var order []query.SortKey
	for s.count = math.MaxInt; o.More(); {
		switch {
		case o.repeated("GROUPBY"):
			s.GroupBy = o.another(s.GroupBy, o.attribute())
		case o.repeated("SORTBY"):
			order = append(order, o.sortKey())
		case o.once("OFFSET"):
			s.offset = o.offset()
		case o.once("LIMIT"):
			s.count = o.count()
		default:
			s.Columns = readColumn(o, s.Columns)
		}
	}
	if len(s.Columns) == 0 {
		o.Fail(errors.New("an aggregate needs COUNT, SUM, MIN, MAX, AVG or DISTINCT"))
	}
	for _, key := range order {
		field := slices.Index(s.fields(), string(key.Attribute))
		if field < 0 {
			o.Fail(fmt.Errorf("SORTBY takes a field of the groups (%.256s), not '%.64s'", strings.Join(s.fields(), ", "), key.Attribute))
		}
		s.order = append(s.order, aggregate.SortKey{Field: field, Descending: key.Descending})
	}
	return s, o.Err()
}

// readColumn leaves out a repeat.
func readColumn(o *options, columns []aggregate.Column) []aggregate.Column {
	function := slices.IndexFunc(aggregate.FunctionNames, func(name string) bool { return o.repeated(strings.ToUpper(name)) })
	if function < 0 {
		o.unknown()
		return columns
	}
	column := aggregate.Column{Function: aggregate.Function(function)}
	if column.Function != aggregate.Count {
		column.Attribute = o.value()
	}
	if name := column.String(); !o.seen[name] {
		o.see(name)
		columns = append(columns, column)
	}
	if len(columns) > maxColumns {
		o.Fail(fmt.Errorf("an aggregate can have %d functions", maxColumns))
	}
	return columns
}

func writeCell(w *resp.Writer, function aggregate.Function, g *aggregate.Group, cell *aggregate.Cell) {
	switch function {
	case aggregate.Count:
		w.Int(g.Entries)
	case aggregate.Min, aggregate.Max:
		w.BulkOrNull(cell.Extreme)
	case aggregate.Sum:
		w.Number(resp.TypeDouble, cell.Sum())
	case aggregate.Average:
		if digits := cell.Average(); digits == nil {
			w.Null()
		} else {
			w.Number(resp.TypeDouble, digits)
		}
	case aggregate.Distinct:
		texts := cell.Distinct()
		w.Array(len(texts))
		for _, text := range texts {
			w.Bulk(text)
		}
	}
}
