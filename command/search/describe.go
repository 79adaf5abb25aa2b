package search

import (
	"fmt"
	"maps"
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/query/example"
	"gridis/query/schema"
	"gridis/resp"
	"gridis/store"
)

func list(c *command.Call) error {
	indexes := slices.DeleteFunc(slices.Clone(c.Tenant.Keysets.All()), func(k *query.Keyset) bool { return !k.IsSearchIndex() })
	c.Reply.Set(len(indexes))
	for _, k := range indexes {
		c.Reply.String(k.Name)
	}
	return nil
}

var gatherTags = command.NewPart("search.tags", wire.List, wire.Slice(wire.Text[string]), func(c *command.Call, args [][]byte, shards store.Shards) ([]string, error) {
	k, err := findIndex(c, args[0])
	if err != nil {
		return nil, err
	}
	f := k.Schema.Field(args[1])
	if f == nil || f.Type != schema.TypeTag {
		return nil, fmt.Errorf("the index has no TAG field '%.64s'", args[1])
	}
	tags, err := c.NewSearch(k, example.Having(f.ID, f), command.Reads).Distinct(f, shards)
	return slices.Collect(maps.Keys(tags)), err
})

func listTags(c *command.Call) error {
	parts, err := gatherTags.Gather(c, c.Args, store.AllShards)
	tags := slices.Concat(parts...)
	c.Tx.Work(16 * len(tags))
	slices.Sort(tags)
	tags = slices.Compact(tags)
	c.Reply.Set(len(tags))
	for _, tag := range tags {
		c.Reply.String(tag)
	}
	return err
}

func summaryFormat(c *wire.Coder, s *query.Summary) {
	wire.Int(c, &s.Documents)
	wire.Int(c, &s.Failures)
	for _, status := range []*query.IndexStatus{&s.Members, &s.Vectors, &s.Others} {
		command.IndexStatusFormat(c, status)
	}
}

var gatherSummary = command.NewPart("search.summary", wire.Text, summaryFormat, func(c *command.Call, name string, shards store.Shards) (s query.Summary, err error) {
	err = c.Locked(shards, func() error {
		k, err := findIndex(c, []byte(name))
		if err == nil {
			s = k.Summarize(c.Tx)
		}
		return err
	})
	return s, err
})

// info keeps to the order of an older Redis's fields, because node-redis 4 finds them by their places.
func info(c *command.Call) error {
	k, err := findIndex(c, c.Args[0])
	if err != nil {
		return errInfoOfNothing
	}
	parts, err := gatherSummary.Gather(c, k.Name, store.AllShards)
	if err != nil {
		return err
	}
	for _, part := range parts[1:] {
		parts[0].Merge(part)
	}
	w := c.Reply
	fields := counted{w, w.Mark(), 0}
	fields.add("index_name").String(k.Name)
	fields.add("index_options").Strings(k.Schema.Rule.Flags...)
	writeRule(fields.add("index_definition"), k.Schema)
	fields.add("attributes").Array(len(k.Schema.Fields))
	for _, f := range k.Schema.Fields {
		writeField(w, f)
	}
	writeSummary(&fields, parts[0], mayAccessAll(c, k, command.Reads))
	fields.add("gc_stats").Map(0)
	fields.add("cursor_stats").Map(0)
	if stopWords := k.Schema.Text.StopWords; stopWords != nil {
		writeList(fields.add("stopwords_list"), stopWords)
	}
	fields.end()
	return nil
}

// counted writes a map whose size is known only at its end.
type counted struct {
	w     *resp.Writer
	start resp.Mark
	n     int
}

func (m *counted) add(name string) *resp.Writer {
	m.n++
	return m.w.Field(name)
}

func (m *counted) end() { m.w.Insert(m.start, (*resp.Writer).Map, m.n) }

func writeList(w *resp.Writer, items [][]byte) {
	w.Array(len(items))
	for _, item := range items {
		w.Bulk(item)
	}
}

// writeSummary gives null for what Gridis does not count. Sizes count every document, so they are only for a user who may read them all.
func writeSummary(fields *counted, s query.Summary, readsAll bool) {
	count := func(name string, n int, known bool) {
		if w := fields.add(name); known && readsAll {
			w.Int(n)
		} else {
			w.Null()
		}
	}
	ratio := func(name string, dividend, divisor int64) {
		if w := fields.add(name); readsAll {
			w.Double(float64(dividend) / float64(max(divisor, 1)))
		} else {
			w.Null()
		}
	}
	const megabyte = 1 << 20
	count("num_docs", s.Documents, true)
	count("max_doc_id", 0, false)
	count("num_terms", 0, false)
	count("num_records", s.Others.Items+s.Vectors.Items, true)
	ratio("inverted_sz_mb", s.Others.Bytes, megabyte)
	ratio("vector_index_sz_mb", s.Vectors.Bytes, megabyte)
	count("total_inverted_index_blocks", 0, false)
	ratio("offset_vectors_sz_mb", 0, 1) // positions and sortable values are read from the document
	ratio("doc_table_size_mb", s.Members.Bytes, megabyte)
	ratio("sortable_values_size_mb", 0, 1)
	ratio("key_table_size_mb", 0, 1)
	ratio("records_per_doc_avg", int64(s.Others.Items+s.Vectors.Items), int64(s.Members.Items))
	ratio("bytes_per_record_avg", s.Others.Bytes, int64(s.Others.Items))
	ratio("offsets_per_term_avg", 0, 1)
	ratio("offset_bits_per_record_avg", 0, 1)
	count("hash_indexing_failures", s.Failures, true)
	all := s.Members
	all.Merge(s.Vectors)
	all.Merge(s.Others)
	fields.add("indexing").Flag(!all.Ready)
	if !all.Ready {
		all.Progress = min(all.Progress, 0.99)
	}
	fields.add("percent_indexed").Double(all.Progress)
}

func writeRule(w *resp.Writer, s *schema.Schema) {
	rule, fields := s.Rule, counted{w, w.Mark(), 0}
	fields.add("key_type").String(map[store.Kind]string{store.Hash: "HASH", store.JSON: "JSON"}[rule.Kind])
	if len(rule.Prefixes) == 0 {
		fields.add("prefixes").Strings("")
	} else {
		writeList(fields.add("prefixes"), rule.Prefixes)
	}
	if rule.Filter != nil {
		fields.add("filter").Bulk(rule.Filter)
	}
	fields.add("default_language").String(s.Text.Language.Name)
	fields.add("default_score").Double(rule.Score)
	for i, source := range []*schema.Source{s.Text.LanguageSource, rule.ScoreSource, rule.PayloadSource} {
		if source != nil {
			fields.add([]string{"language_field", "score_field", "payload_field"}[i]).Bulk(source.Identifier)
		}
	}
	fields.end()
}

func writeField(w *resp.Writer, f *schema.Field) {
	fields := counted{w, w.Mark(), 0}
	fields.add("identifier").Bulk(f.Source.Identifier)
	fields.add("attribute").Bulk(f.Name)
	fields.add("type").String(f.Type.String())
	switch f.Type {
	case schema.TypeText:
		fields.add("WEIGHT").Double(f.Weight)
	case schema.TypeTag:
		fields.add("SEPARATOR").Bulk(f.Separator)
	case schema.TypeVector:
		writeVector(&fields, &f.Vector)
	case schema.TypeNumeric, schema.TypeGeo:
	}
	var flags []string
	for bit, name := range schema.FlagNames {
		if f.Has(1 << bit) {
			flags = append(flags, name)
		}
	}
	if w.Protocol == resp.RESP3 {
		fields.add("flags").Strings(flags...)
		fields.end()
		return
	}
	for _, flag := range flags {
		w.String(flag)
	}
	w.Insert(fields.start, (*resp.Writer).Array, 2*fields.n+len(flags))
}

func writeVector(fields *counted, v *schema.Vector) {
	fields.add("algorithm").String(v.Algorithm)
	fields.add("data_type").String(v.Encoding.String())
	fields.add("dim").Int(v.Dim)
	fields.add("distance_metric").String(schema.MetricNames[v.Metric])
	if v.M > 0 {
		fields.add("M").Int(v.M)
		fields.add("ef_construction").Int(v.EF)
		fields.add("ef_runtime").Int(v.SearchEF)
	}
}
