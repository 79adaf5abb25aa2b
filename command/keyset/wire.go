package keyset

import (
	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/query/aggregate"
	"gridis/store/pack"
)

// This file is how the inputs and results of the parts go between members.

// QueryFormat is for a Part that takes a Query.
var QueryFormat = wire.Pointer(func(c *wire.Coder, q *Query) {
	wire.Bytes(c, &q.Keyset)
	wire.Bytes(c, &q.Example)
	wire.Text(c, &q.Access)
	wire.Pointer(shapeFormat)(c, &q.Shape)
	wire.Slice(textsFormat)(c, &q.References)
	wire.List(c, &q.Among)
	wire.List(c, &q.Except)
	command.StatisticsFormat(c, &q.Corpus)
})

var (
	textsFormat = wire.Slice(wire.Text[string])
	rowsFormat  = wire.Slice(command.RowFormat)
	tableFormat = wire.Opaque((*aggregate.Table).Encode, aggregate.Decode)
)

func shapeFormat(c *wire.Coder, s *query.Shape) {
	wire.Slice(sortKeyFormat)(c, &s.Order)
	wire.Int(c, &s.Limit)
	wire.Bool(c, &s.WithValues)
	wire.List(c, &s.Return)
	wire.Bytes(c, &s.Link)
	wire.Bool(c, &s.Unclaimed)
	wire.Int(c, &s.ClaimMillis)
}

func sortKeyFormat(c *wire.Coder, key *query.SortKey) {
	wire.Bytes(c, &key.Attribute)
	wire.Bool(c, &key.Descending)
}

func replacementFormat(c *wire.Coder, r *replacement) {
	entryFormat(c, &r.Entry)
	wire.Int(c, &r.Lease)
	wire.Bytes(c, &r.If)
}

func surveyFormat(c *wire.Coder, s *survey) {
	wire.Text(c, &s.Pattern)
	wire.Bytes(c, &s.Attribute)
}

func censusFormat(c *wire.Coder, n *census) {
	wire.Int(c, &n.DB)
	rowsFormat(c, &n.Rows)
}

func claimCountsFormat(c *wire.Coder, n *query.ClaimCounts) {
	wire.Int(c, &n.Held)
	wire.Int(c, &n.Delayed)
	wire.Int(c, &n.Returned)
}

func pageRequestFormat(c *wire.Coder, r *pageRequest) {
	QueryFormat(c, &r.Query)
	wire.Bytes(c, &r.Cursor)
}

func takeRequestFormat(c *wire.Coder, r *takeRequest) {
	QueryFormat(c, &r.Query)
	wire.List(c, &r.Keys)
}

func pageFormat(c *wire.Coder, p *pageOfRows) {
	rowsFormat(c, &p.Rows)
	wire.Bytes(c, &p.Next)
}

func aggregationFormat(c *wire.Coder, a *aggregation) {
	QueryFormat(c, &a.Query)
	wire.List(c, &a.Request.GroupBy)
	wire.Slice(columnFormat)(c, &a.Request.Columns)
	wire.Int(c, &a.Request.Limit)
}

func columnFormat(c *wire.Coder, column *aggregate.Column) {
	wire.Int(c, &column.Function)
	wire.Bytes(c, &column.Attribute)
}

func additionFormat(c *wire.Coder, a *addition) {
	wire.Slice(entryFormat)(c, &a.Entries)
	wire.Int(c, &a.Lease)
}

func entryFormat(c *wire.Coder, e *newEntry) {
	wire.Bytes(c, &e.Key)
	wire.Slice(fieldFormat)(c, &e.Fields)
	wire.Bytes(c, &e.Value)
}

func fieldFormat(c *wire.Coder, p *pack.Pair) {
	wire.Bytes(c, &p.Field)
	wire.Bytes(c, &p.Value)
	wire.Int(c, &p.Deadline)
}
