package search

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gridis/command"
	"gridis/query/pipeline"
	"gridis/query/schema"
)

// hybrid is the arguments of FT.HYBRID: a search by text and one by a vector, the way to fuse them, and steps for the result.
type hybrid struct {
	text       *request // which has the options of both
	similarity similarity
	fusion
	steps
}

// similarity is the VSIM clause.
type similarity struct {
	field, vector, filter []byte
	k, ef                 int
	radius                float64 // negative for KNN
}

// These name a parameter and a distance in the query that a similarity becomes.
const vectorParameter, distanceProperty = "__vsim_vector", "__vsim_distance"

func searchHybrid(c *command.Call) error {
	began := time.Now()
	h, err := readHybrid(c)
	if err != nil {
		return err
	}
	result, err := h.result(c)
	if err != nil {
		return err
	}
	w := c.Reply
	w.Map(4)
	w.Field("total_results").Int(result.Total)
	w.Field("results").Array(len(result.Rows))
	for _, row := range result.Rows {
		writeRow(c, row)
	}
	w.Field("warnings").Array(0)
	w.Field("execution_time").Double(time.Since(began).Seconds() * 1000)
	return nil
}

func readHybrid(c *command.Call) (*hybrid, error) {
	h, o := &hybrid{fusion: defaultFusion}, command.ReadOptions(c.Args[1:])
	o.Accept("2") // the number of searches
	expect(&o, "SEARCH")
	h.text = &request{Index: c.Args[0], Text: o.Next(), Dialect: 2, Slop: -1}
	for o.More() && !command.Is(o.Rest()[0], "VSIM") {
		if !readScoreAlias(&o, &h.textAs) {
			h.text.readOption(&o)
		}
	}
	expect(&o, "VSIM")
	h.similarity.read(&o)
	readScoreAlias(&o, &h.vectorAs)
	for o.More() {
		switch {
		case h.readStep(c, &o), o.Accept("NOSORT"): // any order will do, and so does that of the scores
		case o.Accept("COMBINE"):
			h.readCombine(&o)
		case o.Accept("WITHCURSOR"):
			o.Fail(errors.New("WITHCURSOR is not supported by FT.HYBRID"))
		default:
			h.text.readOption(&o)
		}
	}
	h.arranged(&o)
	h.loadFirst()
	return h, o.Err()
}

// loadFirst moves each LOAD before the other steps, as Redis does. With none, a row has its key and its score.
func (h *hybrid) loadFirst() {
	var loads, others []pipeline.Step
	for _, step := range h.list {
		if _, isLoad := step.(*pipeline.Load); isLoad {
			loads = append(loads, step)
		} else {
			others = append(others, step)
		}
	}
	if loads == nil {
		score := cmp.Or(h.fusedAs, scoreProperty)
		loads = append(loads, &pipeline.Load{Fields: []pipeline.Alias{{Field: keyProperty, As: keyProperty}, {Field: score, As: score}}})
	}
	h.list = append(loads, others...)
}

func expect(o *command.Options, word string) {
	if !o.Accept(word) {
		o.Fail(fmt.Errorf("expected %s", word))
	}
}

func readScoreAlias(o *command.Options, alias *string) (found bool) {
	found = o.Accept("YIELD_SCORE_AS")
	if found {
		*alias = string(o.Next())
	}
	return found
}

// readClause takes a count, and has read take options until it has had so many words.
func readClause(o *command.Options, name string, read func(clause *command.Options) (known bool)) {
	clause := command.ReadOptions(readList(o, name))
	for clause.More() {
		if !read(&clause) {
			clause.Fail(fmt.Errorf("unknown argument '%.64s' in %s", clause.Next(), name))
		}
	}
	o.Fail(clause.Err())
}

func (s *similarity) read(o *command.Options) {
	*s = similarity{field: []byte(readProperty(o, "VSIM")), vector: o.Next(), k: 10, radius: -1}
	switch {
	case o.Accept("KNN"):
		readClause(o, "KNN", s.readKNNOption)
	case o.Accept("RANGE"):
		readClause(o, "RANGE", s.readRangeOption)
		if s.radius < 0 {
			o.Fail(errors.New("RANGE needs a RADIUS that is not negative"))
		}
	}
	if !o.Accept("FILTER") {
		return
	}
	s.filter = o.Next()
	if count, err := command.IntIn(s.filter, 1, int64(len(o.Rest())), nil); err == nil {
		s.filter = readSome(o, int(count))[0] // the rest is a policy, for which the planner has no use
	}
}

func (s *similarity) readKNNOption(o *command.Options) (known bool) {
	switch {
	case o.Accept("K"):
		s.k = readInt(o, "K", 1, math.MaxInt32)
	case o.Accept("EF_RUNTIME"):
		s.ef = readInt(o, "EF_RUNTIME", 1, schema.MaxEF)
	case o.Accept("SHARD_K_RATIO"): // every member gives K
		o.Float()
	default:
		return false
	}
	return true
}

func (s *similarity) readRangeOption(o *command.Options) (known bool) {
	switch {
	case o.Accept("RADIUS"):
		s.radius = o.Float()
	case o.Accept("EPSILON"): // it tunes a search that Gridis does not make
		o.Float()
	default:
		return false
	}
	return true
}

// check finds the faults of the field and the filter by themselves, since the user never sees the query that they go into.
func (s *similarity) check(c *command.Call, like *request) error {
	index := like.search.Keyset.Schema
	if f := index.Field(s.field); f == nil || f.Type != schema.TypeVector {
		return fmt.Errorf("VSIM takes a VECTOR field, and '%.64s' is not one", s.field)
	}
	filter := request{Text: s.filter, Params: like.Params, Dialect: like.Dialect, Slop: -1}
	if err := filter.parse(c, index); err != nil {
		return faultIn("the FILTER of VSIM", err)
	}
	if len(filter.parsed.Near) > 0 {
		return errors.New("the FILTER of VSIM cannot have a vector clause")
	}
	return nil
}

// request makes the search for the nearest of a window, with the index and options of another.
func (s *similarity) request(like *request, window int) (*request, error) {
	vector := s.vector
	if name, isParameter := bytes.CutPrefix(vector, []byte("$")); isParameter {
		vector = nil
		for pair := range slices.Chunk(like.Params, 2) {
			if bytes.Equal(pair[0], name) {
				vector = pair[1]
			}
		}
		if vector == nil {
			return nil, fmt.Errorf("No such parameter `%.64s`", name) //nolint:staticcheck // Redis's words
		}
	}
	r := &request{
		Index: like.Index, Dialect: like.Dialect, Slop: -1, TimeoutMillis: like.TimeoutMillis, Limit: window, LoadAll: like.LoadAll,
		Params: append(slices.Clip(like.Params), []byte(vectorParameter), vector),
		Inputs: append(slices.Clip(like.Inputs), pipeline.Input{Form: pipeline.Given, Name: distanceProperty}),
	}
	filter := cmp.Or(string(s.filter), "*")
	if s.radius >= 0 {
		r.SortBy = []byte(distanceProperty)
		r.Text = fmt.Appendf(nil, "(%s) (%s:[VECTOR_RANGE %g $%s]=>{$YIELD_DISTANCE_AS: %s})", filter, fieldInQuery(s.field), s.radius, vectorParameter, distanceProperty)
		return r, nil
	}
	r.Text = fmt.Appendf(nil, "(%s)=>[KNN %d %s $%s AS %s", filter, min(s.k, window), fieldInQuery(s.field), vectorParameter, distanceProperty)
	if s.ef > 0 {
		r.Text = fmt.Appendf(r.Text, " EF_RUNTIME %d", s.ef)
	}
	r.Text = append(r.Text, ']')
	return r, nil
}

func (h *hybrid) result(c *command.Call) (result pipeline.Result, err error) {
	h.text.Dialect = max(h.text.Dialect, 2)
	h.text.Ranked, h.text.Scores, h.text.Limit = true, true, h.window
	if err := h.text.open(c); err != nil {
		return result, err
	}
	if len(h.text.parsed.Near) > 0 {
		return result, errors.New("SEARCH cannot have a vector clause; use VSIM")
	}
	if err := h.similarity.check(c, h.text); err != nil {
		return result, err
	}
	plan, err := h.text.compile(h.list, h.aliases())
	if err != nil {
		return result, err
	}
	byVector, err := h.similarity.request(h.text, h.window)
	if err != nil {
		return result, err
	}
	candidates, err := h.fuse(c, h.text, byVector)
	if err != nil {
		return result, err
	}
	return h.text.run(c, plan, len(candidates), func(yield func([]pipeline.Value) bool) {
		var inputs []pipeline.Value
		for _, candidate := range candidates {
			inputs = h.text.appendInputs(c, inputs[:0], candidate.match)
			h.setScores(inputs, plan.Inputs, candidate)
			if !yield(inputs) {
				return
			}
		}
	})
}
