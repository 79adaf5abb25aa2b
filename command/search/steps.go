package search

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"gridis/command"
	"gridis/query/expression"
	"gridis/query/pipeline"
)

// defaultRows is how many rows a SORTBY gives if it has no MAX or LIMIT, as in Redis.
const defaultRows = 10

const maxSortKeys = 8

// steps is the part of a request that says what to do with the matches.
type steps struct {
	list []pipeline.Step
	// arrange is the one since the last GROUPBY, if any. As in Redis, SORTBY and
	// LIMIT make one step, in the place of whichever comes first.
	arrange *pipeline.Arrange
}

// readStep reports false if the next option is not a step.
func (s *steps) readStep(c *command.Call, o *command.Options) bool {
	switch {
	case o.Accept("LOAD"):
		s.add(o, readLoad(o))
	case o.Accept("APPLY"):
		source := o.Next()
		apply := &pipeline.Apply{Expression: parseExpression(c, o, source)}
		apply.As = readAlias(o, string(source))
		s.add(o, apply)
	case o.Accept("FILTER"):
		s.add(o, &pipeline.Filter{Expression: parseExpression(c, o, o.Next())})
	case o.Accept("GROUPBY"):
		s.add(o, readGroup(o))
		s.arrange = nil
	case o.Accept("SORTBY"):
		s.readSort(o)
	case o.Accept("LIMIT"):
		a := s.arranged(o)
		a.Offset = readInt(o, "LIMIT", 0, math.MaxInt32)
		a.Count = readInt(o, "LIMIT", 0, math.MaxInt32)
	default:
		return false
	}
	return true
}

func (s *steps) add(o *command.Options, step pipeline.Step) {
	if len(s.list) == pipeline.MaxSteps {
		o.Fail(fmt.Errorf("an aggregation can have %d steps", pipeline.MaxSteps))
	}
	s.list = append(s.list, step)
}

func (s *steps) arranged(o *command.Options) *pipeline.Arrange {
	if s.arrange == nil {
		s.arrange = &pipeline.Arrange{Count: defaultRows}
		s.add(o, s.arrange)
	}
	return s.arrange
}

func (s *steps) readSort(o *command.Options) {
	list := command.ReadOptions(readList(o, "SORTBY"))
	var keys []pipeline.SortKey
	for list.More() {
		key := pipeline.SortKey{Property: readProperty(&list, "SORTBY")}
		key.Descending = !list.Accept("ASC") && list.Accept("DESC")
		keys = append(keys, key)
		if len(keys) > maxSortKeys {
			list.Fail(fmt.Errorf("SORTBY can have %d properties", maxSortKeys))
		}
	}
	o.Fail(list.Err())
	if keys != nil {
		if s.arranged(o).Keys != nil {
			o.Fail(errors.New("only one SORTBY can come between one GROUPBY and the next; give it several properties"))
		}
		s.arrange.Keys = keys
	}
	if o.Accept("MAX") {
		if most := readInt(o, "MAX", 0, math.MaxInt32); most > 0 {
			s.arranged(o).Count = most
		}
	}
}

func readLoad(o *command.Options) *pipeline.Load {
	if o.Accept("*") {
		return &pipeline.Load{Everything: true}
	}
	var r request
	r.readLoads(o, "LOAD", "@")
	step := new(pipeline.Load)
	for _, l := range r.Loads {
		step.Fields = append(step.Fields, pipeline.Alias{Field: string(l.Name), As: string(l.As)})
	}
	return step
}

func readGroup(o *command.Options) *pipeline.Group {
	const maxArguments = 64
	g := new(pipeline.Group)
	for range readInt(o, "GROUPBY", 0, pipeline.MaxProperties) {
		g.By = append(g.By, readProperty(o, "GROUPBY"))
	}
	for o.Accept("REDUCE") {
		name := string(o.Next())
		args := make([]string, readInt(o, "REDUCE", 0, maxArguments))
		for i := range args {
			args[i] = string(o.Next())
		}
		reducer, err := pipeline.NewReducer(name, args)
		o.Fail(err)
		reducer.As = readAlias(o, reducer.As)
		g.Reducers = append(g.Reducers, reducer)
		if len(g.Reducers) > pipeline.MaxProperties {
			o.Fail(fmt.Errorf("GROUPBY can have %d reducers", pipeline.MaxProperties))
		}
	}
	return g
}

func readProperty(o *command.Options, option string) string {
	name, marked := bytes.CutPrefix(o.Next(), []byte("@"))
	if !marked {
		o.Fail(fmt.Errorf("%s takes properties that begin with @, not '%.64s'", option, name))
	}
	return string(name)
}

func readAlias(o *command.Options, otherwise string) string {
	if o.Accept("AS") {
		return string(o.Next())
	}
	return otherwise
}

func parseExpression(c *command.Call, o *command.Options, source []byte) *expression.Expression {
	const parsedBytesPerByte = 64
	size := min(len(source), expression.MaxSourceBytes+1) // which is enough to be refused
	c.Tx.Borrow(parsedBytesPerByte * size)
	c.Tx.Work(size)
	e, err := expression.Parse(string(source[:size]))
	o.Fail(err)
	return e
}
