package search

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"

	"gridis/command"
	"gridis/query/words"
	"gridis/resp"
)

// finding is the arguments of FT.SEARCH.
type finding struct {
	*request
	offset, size int
	noContent    bool
}

func readFinding(c *command.Call) (finding, error) {
	f, o := finding{request: newRequest(c), size: 10}, command.ReadOptions(c.Args[2:])
	f.Ranked, f.LoadAll = true, true
	for o.More() {
		f.readOption(&o)
	}
	if o.Err() != nil {
		return f, o.Err()
	}
	if err := f.open(c); err != nil {
		return f, err
	}
	switch {
	case f.noContent:
		f.Loads, f.LoadAll = nil, false
	case f.LoadAll:
		for _, name := range f.distances() {
			f.addLoad(load{name, name})
		}
		if f.SortBy != nil {
			f.addLoad(load{f.SortBy, f.SortBy})
		}
	}
	f.Limit = max(f.offset+f.size, 1)
	return f, nil
}

func (f *finding) readOption(o *command.Options) {
	switch {
	case o.Accept("NOCONTENT"):
		f.noContent = true
	case o.Accept("WITHSCORES"):
		f.Scores = true
	case o.Accept("WITHPAYLOADS"):
		f.Payloads = true
	case o.Accept("WITHSORTKEYS"):
		f.SortKeys = true
	case o.Accept("RETURN"):
		f.readLoads(o, "RETURN", "") // as in Redis, an @ is part of the name
		f.LoadAll, f.noContent = false, f.noContent || len(f.Loads) == 0
	case o.Accept("SORTBY"):
		f.SortBy = bytes.TrimPrefix(o.Next(), []byte("@"))
		f.Descending = !o.Accept("ASC") && o.Accept("DESC")
	case o.Accept("LIMIT"):
		f.offset = readInt(o, "LIMIT", 0, math.MaxInt32)
		f.size = readInt(o, "LIMIT", 0, math.MaxInt32)
	case o.Accept("INKEYS"):
		f.InKeys = readList(o, "INKEYS")
	case o.Accept("INFIELDS"):
		f.InFields = readList(o, "INFIELDS")
	case o.Accept("FILTER"):
		f.readFilter(o, 2)
	case o.Accept("GEOFILTER"):
		f.readFilter(o, 4)
	default:
		f.request.readOption(o)
	}
}

// readFilter takes a field and what a query would have in brackets after it.
func (f *finding) readFilter(o *command.Options, operands int) {
	const maxFilters = 64
	text := fieldInQuery(o.Next())
	inside := bytes.Join(readSome(o, operands), []byte(" "))
	if bytes.ContainsRune(inside, ']') || len(f.Filters) == maxFilters {
		o.Fail(fmt.Errorf("invalid filter '%.64s', or more than %d", inside, maxFilters))
	}
	f.Filters = append(f.Filters, fmt.Appendf(text, ":[%s]", inside))
}

// fieldInQuery spells a field's name as a query has it.
func fieldInQuery(name []byte) []byte {
	text := []byte("@")
	for _, b := range name {
		if words.Separates(b) {
			text = append(text, '\\')
		}
		text = append(text, b)
	}
	return text
}

func find(c *command.Call) error {
	f, err := readFinding(c)
	if err != nil {
		return err
	}
	var matches []match
	var total int
	if f.size == 0 {
		total, err = f.count(c)
	} else {
		matches, total, err = f.find(c)
	}
	if err != nil {
		return err
	}
	matches = matches[min(f.offset, len(matches)):]
	if c.Reply.Protocol == resp.RESP2 {
		f.writeFlat(c, matches, total)
	} else {
		writeResults(c, len(matches), total, func(i int) { f.writeMap(c.Reply, &matches[i]) })
	}
	return nil
}

// parts counts what the reply has for each match.
func (f *finding) parts() int {
	n := 1
	for _, wanted := range []bool{f.Scores, f.Payloads, f.SortKeys, !f.noContent} {
		if wanted {
			n++
		}
	}
	return n
}

func (f *finding) writeFlat(c *command.Call, matches []match, total int) {
	w := c.Reply
	w.Array(1 + f.parts()*len(matches))
	w.Int(total)
	for i := range matches {
		c.Tx.Work(1)
		f.writeParts(&matches[i], func(string) *resp.Writer { return w })
	}
}

func (f *finding) writeMap(w *resp.Writer, m *match) {
	w.Map(f.parts() + 1)
	f.writeParts(m, w.Field)
	w.Field("values").Array(0)
}

func (f *finding) writeParts(m *match, part func(name string) *resp.Writer) {
	part("id").Bulk(m.Key)
	if f.Scores {
		part("score").Double(m.Score)
	}
	if f.Payloads {
		part("payload").BulkOrNull(m.Payload)
	}
	if f.SortKeys {
		part("sortkey").BulkOrNull(m.SortKey)
	}
	if !f.noContent {
		command.WriteAttributes(part("extra_attributes"), m.Fields)
	}
}

// writeResults is the reply of a query in RESP3.
func writeResults(c *command.Call, results, total int, writeResult func(i int)) {
	w := c.Reply
	w.Map(5)
	w.Field("attributes").Array(0)
	w.Field("format").String("STRING")
	w.Field("results").Array(results)
	for i := range results {
		c.Tx.Work(1)
		writeResult(i)
	}
	w.Field("total_results").Int(total)
	w.Field("warning").Array(0)
}

func explain(c *command.Call) error {
	f, err := readFinding(c)
	if err == nil {
		err = f.shape(c)
	}
	if err != nil {
		return err
	}
	p, err := f.search.PlanAll(command.Sampler(c, gatherSample, f.request))
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, "plan: %v\n", p.Method)
	if index := p.Index(); index != nil {
		text = fmt.Appendf(text, "index: %s\n", index)
	}
	c.Reply.Bulk(fmt.Appendf(text, "shards: %d\n", bits.OnesCount32(uint32(p.Shards))))
	return nil
}
