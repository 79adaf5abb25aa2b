package search

import (
	"errors"
	"iter"
	"slices"

	"gridis/command"
	"gridis/query"
	"gridis/query/expression"
	"gridis/query/pipeline"
	"gridis/query/schema"
	"gridis/resp"
	"gridis/store"
)

// The properties that no document has.
const keyProperty, scoreProperty = "__key", "__score"

const stepsSyntax = " [LOAD (*|count field...)]... [APPLY expression [AS name]]... [FILTER expression]..." +
	" [GROUPBY count [property...] [REDUCE function count [argument...] [AS name]]...]... [SORTBY count property... [MAX count]] [LIMIT offset count]"

// aggregation is the arguments of FT.AGGREGATE.
type aggregation struct {
	*request
	steps
	paging *paging // nil without WITHCURSOR
}

func readAggregation(c *command.Call) (*aggregation, error) {
	a, o := &aggregation{request: newRequest(c)}, command.ReadOptions(c.Args[2:])
	for o.More() {
		switch {
		case a.readStep(c, &o):
		case o.Accept("ADDSCORES"):
			a.Scores = true
		case o.Accept("WITHCURSOR"):
			a.paging = readPaging(c, &o)
		default:
			a.readOption(&o)
		}
	}
	if o.Err() != nil {
		return nil, o.Err()
	}
	return a, a.open(c)
}

// aggregate gathers what its steps need of each match, in the order of their keys or distances,
// and runs the steps here. So the result does not depend on where the documents are.
func aggregate(c *command.Call) error {
	a, err := readAggregation(c)
	if err != nil {
		return err
	}
	result, err := a.result(c)
	switch {
	case err != nil:
		return err
	case a.paging != nil:
		return a.paging.begin(c, a.search.Keyset, result)
	}
	writeRows(c, result)
	return nil
}

func (a *aggregation) result(c *command.Call) (pipeline.Result, error) {
	var given []string
	if a.Scores {
		given = append(given, scoreProperty)
	}
	for _, name := range a.distances() {
		given = append(given, string(name))
	}
	plan, err := a.compile(a.list, given)
	if err != nil {
		return pipeline.Result{}, err
	}
	if plan.Needs >= 0 {
		a.Limit = max(plan.Needs, 1)
	}
	matches, total, err := a.find(c)
	if err != nil {
		return pipeline.Result{}, err
	}
	return a.run(c, plan, total, func(yield func([]pipeline.Value) bool) {
		var inputs []pipeline.Value
		for i := range matches {
			inputs = a.appendInputs(c, inputs[:0], &matches[i])
			if a.Scores {
				inputs[0] = expression.NumberValue(matches[i].Score)
			}
			if !yield(inputs) {
				return
			}
		}
	})
}

// compile plans some steps for an open request, and has the request gather the plan's inputs.
func (r *request) compile(steps []pipeline.Step, given []string) (*pipeline.Plan, error) {
	s := r.search.Keyset.Schema
	plan, err := pipeline.Compile(steps, pipeline.Documents{Given: given, AreHashes: s.Kind() == store.Hash,
		Field: func(name string) (exists, sortable bool) {
			f := s.Field([]byte(name))
			return f != nil, f != nil && f.Has(schema.Sortable)
		}})
	if err == nil {
		r.Inputs, r.LoadAll = plan.Inputs, slices.Contains(plan.Inputs, pipeline.Input{Form: pipeline.Everything})
	}
	return plan, err
}

// host holds a pipeline to the command's memory, its share of the processor and its TIMEOUT.
type host struct {
	*store.Tx
	query.Caller
}

func (r *request) run(c *command.Call, plan *pipeline.Plan, total int, documents iter.Seq[[]pipeline.Value]) (pipeline.Result, error) {
	result, err := plan.Run(host{c.Tx, r.search.Caller}, documents, total, c.Instance.Settings().QueryResults)
	if errors.Is(err, pipeline.ErrAbandoned) && r.TimeoutMillis > 0 {
		err = errTimeout
	}
	return result, err
}

func writeRows(c *command.Call, result pipeline.Result) {
	w := c.Reply
	if w.Protocol == resp.RESP2 {
		w.Array(1 + len(result.Rows))
		w.Int(result.Total)
		for _, row := range result.Rows {
			writeRow(c, row)
		}
		return
	}
	writeResults(c, len(result.Rows), result.Total, func(i int) {
		w.Map(2)
		w.Field("extra_attributes")
		writeRow(c, result.Rows[i])
		w.Field("values").Array(0)
	})
}

func writeRow(c *command.Call, row pipeline.Row) {
	c.Tx.Work(1)
	c.Reply.Map(len(row))
	for _, f := range row {
		c.Reply.String(f.Name)
		writeValue(c, f.Value)
	}
}

// writeValue gives a number as text, in either protocol.
func writeValue(c *command.Call, v pipeline.Value) {
	c.Tx.Work(1)
	switch v.Kind() {
	case expression.Null:
		c.Reply.Null()
	case expression.List:
		c.Reply.Array(len(v.Items()))
		for _, item := range v.Items() {
			writeValue(c, item)
		}
	default:
		c.Reply.String(v.String())
	}
}
