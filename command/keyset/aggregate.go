package keyset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gridis/command"
	"gridis/query/aggregate"
	"gridis/resp"
	"gridis/store"
)

const maxColumns = 64

func summarize(c *command.Call) error {
	request, err := readAggregate(readOptions(c, 2))
	if err != nil {
		return err
	}
	q, err := NewQuery(c, c.Args[0], c.Args[1], command.Reads)
	if err != nil {
		return err
	}
	request.Limit = q.search.MaxResults
	table, err := aggregateAll(c, aggregation{q, request})
	if err != nil {
		return err
	}
	w, groups := c.Reply, table.Groups()
	groupName, names := string(request.GroupBy), make([]string, len(request.Columns))
	for i, column := range request.Columns {
		names[i] = column.String()
	}
	w.Array(len(groups))
	for _, g := range groups {
		if request.GroupBy == nil {
			w.Map(len(g.Cells))
		} else {
			w.Map(len(g.Cells) + 1)
			writeOrNull(w.Field(groupName), g.Text)
		}
		for i, column := range request.Columns {
			writeCell(w.Field(names[i]), column.Function, g, &g.Cells[i])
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

func aggregateAll(c *command.Call, a aggregation) (*aggregate.Table, error) {
	parts, err := aggregateRows.Gather(c, a, store.AllShards)
	switch {
	case err != nil:
		return nil, err
	case !c.Coordinates():
		return parts[0], nil
	}
	table := aggregate.NewTable(a.Request)
	table.Borrow = c.Tx.Borrow
	for _, part := range parts {
		table.Merge(part)
	}
	return table, table.Err()
}

func readAggregate(o *options) (r aggregate.Request, err error) {
	for o.More() {
		if o.once("GROUPBY") {
			r.GroupBy = o.attribute()
			continue
		}
		function := slices.IndexFunc(aggregate.FunctionNames, func(name string) bool { return o.repeated(strings.ToUpper(name)) })
		if function < 0 {
			o.unknown()
			break
		}
		column := aggregate.Column{Function: aggregate.Function(function)}
		if column.Function != aggregate.Count {
			column.Attribute = o.value()
		}
		if name := column.String(); !o.seen[name] {
			o.see(name)
			r.Columns = append(r.Columns, column)
		}
		if len(r.Columns) > maxColumns {
			o.Fail(fmt.Errorf("an aggregate can have %d functions", maxColumns))
		}
	}
	if len(r.Columns) == 0 {
		o.Fail(errors.New("an aggregate needs COUNT, SUM, MIN, MAX, AVG or DISTINCT"))
	}
	return r, o.Err()
}

func writeCell(w *resp.Writer, function aggregate.Function, g *aggregate.Group, cell *aggregate.Cell) {
	switch function {
	case aggregate.Count:
		w.Int(g.Entries)
	case aggregate.Min, aggregate.Max:
		writeOrNull(w, cell.Extreme)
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
