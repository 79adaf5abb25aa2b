package search

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/query/example"
	"gridis/query/pipeline"
)

// request is a query, and what is wanted of its matches. It goes to other members, each of which parses it.
type request struct {
	Index, Text []byte
	// Filters are more queries, of which a match must meet each.
	Filters                          [][]byte
	Params                           [][]byte // names and values
	Dialect, Slop                    int
	Verbatim, KeepStopWords, InOrder bool
	Language                         []byte
	InFields, InKeys                 [][]byte
	TimeoutMillis                    int

	// SortBy is a field or a distance. Without it the order is by distance for KNN, or else by score if Ranked, or else by key.
	SortBy             []byte
	Descending, Ranked bool
	// Limit is the most matches wanted, or 0 for all.
	Limit int

	// Loads are the fields of each match, which with LoadAll come before its whole hash or document.
	Loads                      []load
	LoadAll                    bool
	Scores, SortKeys, Payloads bool
	Scorer                     example.Scorer
	Corpus                     example.Statistics
	// Inputs are what an aggregation needs of each match.
	Inputs []pipeline.Input

	// These are set by open.
	search *query.Search
	parsed example.Search
}

// load is a field, a distance, __key or any identifier, and what to call it.
type load struct{ Name, As []byte }

func newRequest(c *command.Call) *request {
	return &request{Index: c.Args[0], Text: c.Args[1], Dialect: 1, Slop: -1}
}

var requestFormat = wire.Pointer(func(c *wire.Coder, r *request) {
	for _, text := range []*[]byte{&r.Index, &r.Text, &r.Language, &r.SortBy} {
		wire.Bytes(c, text)
	}
	for _, list := range []*[][]byte{&r.Filters, &r.Params, &r.InFields, &r.InKeys} {
		wire.List(c, list)
	}
	for _, n := range []*int{&r.Dialect, &r.Slop, &r.TimeoutMillis, &r.Limit} {
		wire.Int(c, n)
	}
	for _, flag := range []*bool{&r.Verbatim, &r.KeepStopWords, &r.InOrder, &r.Descending, &r.Ranked, &r.LoadAll, &r.Scores, &r.SortKeys, &r.Payloads} {
		wire.Bool(c, flag)
	}
	wire.Slice(func(c *wire.Coder, l *load) {
		wire.Bytes(c, &l.Name)
		wire.Bytes(c, &l.As)
	})(c, &r.Loads)
	wire.Int(c, &r.Scorer)
	command.StatisticsFormat(c, &r.Corpus)
	inputsFormat(c, &r.Inputs)
})

// leftOut is the options of Redis's that Gridis refuses.
var leftOut = []string{"HIGHLIGHT", "SUMMARIZE", "EXPLAINSCORE", "EXPANDER", "PAYLOAD"}

// readOption takes one of the options that every kind of query has. Anything else is a fault.
func (r *request) readOption(o *command.Options) {
	switch refused := slices.IndexFunc(leftOut, o.Accept); {
	case refused >= 0:
		o.Fail(fmt.Errorf("%s is not supported", leftOut[refused]))
	case o.Accept("VERBATIM"):
		r.Verbatim = true
	case o.Accept("NOSTOPWORDS"):
		r.KeepStopWords = true
	case o.Accept("INORDER"):
		r.InOrder = true
	case o.Accept("SLOP"):
		r.Slop = readInt(o, "SLOP", -1, math.MaxInt32)
	case o.Accept("LANGUAGE"):
		r.Language = o.Next()
	case o.Accept("DIALECT"):
		r.Dialect = readInt(o, "DIALECT", 1, 4)
	case o.Accept("TIMEOUT"):
		r.TimeoutMillis = readInt(o, "TIMEOUT", 0, math.MaxInt32)
	case o.Accept("PARAMS"):
		r.Params = readList(o, "PARAMS")
		if len(r.Params)%2 != 0 {
			o.Fail(errors.New("PARAMS takes pairs of a name and a value"))
		}
	case o.Accept("SCORER"):
		r.Scorer = readScorer(o)
	case o.Accept("FORMAT"):
		if format := o.Next(); !command.Is(format, "STRING") {
			o.Fail(fmt.Errorf("FORMAT %.64s is not supported", format))
		}
	case o.Accept("WITHCOUNT"), o.Accept("WITHOUTCOUNT"): // the count is always exact
	default:
		o.Fail(fmt.Errorf("unknown argument '%.64s'", o.Next()))
	}
}

func readScorer(o *command.Options) example.Scorer {
	at := slices.IndexFunc(example.ScorerNames, o.Accept)
	if at < 0 {
		o.Fail(fmt.Errorf("the scorer '%.64s' is not supported: use one of %s", o.Next(), strings.Join(example.ScorerNames, ", ")))
		return example.BM25
	}
	return example.Scorer(at)
}

func readInt(o *command.Options, option string, low, high int) int {
	n, err := command.IntIn(o.Next(), int64(low), int64(high), nil)
	if err != nil {
		o.Fail(fmt.Errorf("%s takes an integer from %d to %d", option, low, high))
		return low
	}
	return int(n)
}

// readList takes a count, and so many arguments. It is never nil.
func readList(o *command.Options, option string) [][]byte {
	count, err := command.IntIn(o.Next(), 0, int64(len(o.Rest())), nil)
	if err != nil {
		o.Fail(fmt.Errorf("%s takes a count, and then that many arguments", option))
		count = 0
	}
	return readSome(o, int(count))
}

func readSome(o *command.Options, n int) [][]byte {
	items := make([][]byte, n)
	for i := range items {
		items[i] = o.Next()
	}
	return items
}

const maxLoads = 1024

// readLoads takes a list in which a name may have a mark before it, and be followed by AS and another.
// It leaves out repeats, which a map cannot hold.
func (r *request) readLoads(o *command.Options, option, mark string) {
	list := command.ReadOptions(readList(o, option))
	for list.More() {
		name := bytes.TrimPrefix(list.Next(), []byte(mark))
		l := load{name, name}
		if list.Accept("AS") {
			l.As = list.Next()
		}
		r.addLoad(l)
		if len(r.Loads) > maxLoads {
			list.Fail(fmt.Errorf("%s can have %d fields", option, maxLoads))
		}
	}
	o.Fail(list.Err())
}

func (r *request) addLoad(l load) {
	if !r.loads(l.As) {
		r.Loads = append(r.Loads, l)
	}
}

func (r *request) loads(name []byte) bool {
	return slices.ContainsFunc(r.Loads, func(l load) bool { return bytes.Equal(l.As, name) })
}
