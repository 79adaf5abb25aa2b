package vectorset

import (
	"cmp"
	"math"

	"gridis/command"
	"gridis/command/vectorset/filter"
	"gridis/resp"
	"gridis/store/vector"
	"gridis/store/vectorset"
)

// search is the options of VSIM.
type search struct {
	count, ef, effort          int
	within                     *float32
	filter                     *filter.Filter
	withScores, withAttributes bool
	exact                      bool
}

func similar(c *command.Call) error {
	s, err := open(c)
	if err != nil || !s.Exists() {
		c.Reply.Array(0)
		return err
	}
	o := command.ReadOptions(c.Args[1:])
	v := readTarget(&o, &s)
	options := readSearch(c, &o)
	if o.Err() != nil {
		return o.Err()
	}
	target, err := s.Config().Embed(v)
	if err != nil {
		return err
	}
	options.reply(c, &s, s.Search(target, options.query(&s), options.exact))
	return nil
}

// readTarget gives a vector of the set's dimensions. One that already has them is not projected.
func readTarget(o *command.Options, s *vectorset.Set) []float32 {
	config := s.Config()
	if o.Accept("ELE") {
		if id, found := s.Find(o.Next()); found {
			return config.Vector(s.Element(id).Embedding)
		}
		o.Fail(resp.Error("ERR element not found in set"))
	}
	switch v := readVector(o); {
	case len(v) == config.Dim:
		return v
	case config.InputDim == 0:
		o.Fail(errDimensions(len(v), config.Dim))
	case config.InputDim != len(v):
		o.Fail(errInputDimensions(len(v), config.InputDim))
	default:
		s.Tx().Work(config.InputDim * config.Dim >> 5)
		return config.Project(v)
	}
	return nil
}

func readSearch(c *command.Call, o *command.Options) search {
	const defaultCount, defaultEF = 10, 100
	positive := func(refusal resp.Error) int { return int(min(o.IntIn(1, math.MaxInt64, refusal), math.MaxInt32)) }
	s := search{count: defaultCount, ef: defaultEF}
	for o.More() {
		switch {
		case o.Accept("WITHSCORES"):
			s.withScores = true
		case o.Accept("WITHATTRIBS"):
			s.withAttributes = true
		case o.Accept("TRUTH"):
			s.exact = true
		case o.Accept("NOTHREAD"):
		case o.AcceptBefore("COUNT", 1):
			s.count = positive("ERR invalid COUNT")
		case o.AcceptBefore("EF", 1):
			s.ef = int(o.IntIn(1, maxEF, errEF))
		case o.AcceptBefore("FILTER-EF", 1):
			s.effort = positive("ERR invalid FILTER-EF")
		case o.AcceptBefore("EPSILON", 1):
			epsilon, isNumber := resp.ParseFloat(o.Next())
			if !isNumber || epsilon <= 0 {
				o.Fail(resp.Error("ERR invalid EPSILON"))
			}
			s.within = new(2 * float32(epsilon)) // scores run over 1, and distances over 2
		case o.AcceptBefore("FILTER", 1):
			var err error
			s.filter, err = filter.Parse(c.Tx, o.Next())
			o.Fail(err)
		default:
			o.Fail(resp.Error("ERR syntax error in VSIM command"))
		}
	}
	return s
}

func (s *search) query(set *vectorset.Set) vector.Query {
	const effortPerMatch = 100
	q := vector.Query{K: s.count, EF: max(s.ef, s.count), Within: s.within}
	if s.filter != nil {
		q.Filter = func(id uint32) bool { return s.filter.Passes(set.Element(id).Attributes) }
		// FILTER-EF counts the elements whose links are followed, and each brings up to about M more to try.
		q.Effort = cmp.Or(s.effort, effortPerMatch*s.count) * set.Config().M
	}
	return q
}

func (s *search) reply(c *command.Call, set *vectorset.Set, matches []vector.Match) {
	both := s.withScores && s.withAttributes
	nested := both && c.Reply.Protocol == resp.RESP3
	switch {
	case both && !nested:
		c.Reply.Array(3 * len(matches))
	case s.withScores || s.withAttributes:
		c.Reply.Map(len(matches))
	default:
		c.Reply.Array(len(matches))
	}
	for _, m := range matches {
		c.Reply.Bulk(set.Name(m.ID))
		if nested {
			c.Reply.Array(2)
		}
		if s.withScores {
			c.Reply.Double(score(m.Distance))
		}
		if s.withAttributes {
			replyAttributes(c.Reply, set.Element(m.ID).Attributes)
		}
		c.Tx.Work(1)
	}
}

// score is 1 for the same direction, and 0 for the opposite.
func score(distance float32) float64 { return 1 - float64(distance)/2 }
