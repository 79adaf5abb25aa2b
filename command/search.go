package command

import (
	"gridis/command/wire"
	"gridis/query"
	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/query/schema"
	"gridis/resp"
	"gridis/store"
)

// This file is what the families that search keysets have in common.

// NewSearch returns a search of a keyset that leaves out the keys to which the user lacks some access.
func (c *Call) NewSearch(k *query.Keyset, e *example.Example, access Access) *query.Search {
	return &query.Search{
		Tx: c.Tx, Caller: c, Registry: &c.Tenant.Keysets, MaxResults: c.Instance.Settings().QueryResults, Keyset: k, Example: e,
		Visible:       func(key []byte) bool { return c.MayAccess(key, access) },
		ReadsAllUnder: func(prefix string) bool { return c.MayAccessKeysUnder(prefix, Reads) },
	}
}

// ExampleRules are those for some text, on a keyset whose schema may be nil. It borrows the memory that the text will take once parsed.
func (c *Call) ExampleRules(text []byte, s *schema.Schema) example.Rules {
	const parsedBytesPerByte = 32
	settings := c.Instance.Settings()
	c.Tx.Borrow(parsedBytesPerByte * min(len(text), settings.ExampleBytes))
	return example.Rules{MaxBytes: settings.ExampleBytes, MaxDepth: settings.ExampleDepth, Schema: s, SchemaOf: c.Tenant.Keysets.SchemaOf}
}

// WriteAttributes writes an entry's attributes as a map.
func WriteAttributes(w *resp.Writer, m attribute.Map) {
	w.Map(m.Len())
	for name, text := range m.All() {
		w.Bulk(name)
		w.Bulk(text)
	}
}

// RowFormat is for a Part that finds entries.
func RowFormat(c *wire.Coder, r *query.Row) {
	wire.Bytes(c, &r.Item)
	wire.Bytes(c, &r.Key)
	wire.Bytes(c, &r.Attributes)
	wire.List(c, &r.Links)
	wire.Int(c, &r.Lifetime)
	wire.Int(c, &r.Claim.DB)
	wire.Int(c, &r.Claim.Until)
	wire.Int(c, &r.Claim.Token)
	wire.Int(c, &r.Claim.Deliveries)
	wire.Bytes(c, &r.Description)
}

// StatisticsFormat is for a Part that gathers or uses what scores need.
func StatisticsFormat(c *wire.Coder, s *example.Statistics) {
	wire.Int(c, &s.Entries)
	wire.Int(c, &s.Length)
	wire.Slice(wire.Int[int])(c, &s.Holders)
}

// Sampler gathers the leaders' samples for a plan. It is nil if the command runs where all its data is.
func Sampler[In any](c *Call, part *Part[In, query.Sample], in In) query.Sampler {
	if !c.Coordinates() {
		return nil
	}
	return func(shards store.Shards) ([]query.Sample, error) { return part.Gather(c, in, shards) }
}

// SampleFormat is for the Part of a Sampler.
func SampleFormat(c *wire.Coder, s *query.Sample) {
	wire.Slice(wire.Text[string])(c, &s.Building)
	wire.Int(c, &s.Entries)
	wire.Slice(wire.Int[int])(c, &s.Hits)
}

// IndexStatusFormat is for a Part that describes indexes.
func IndexStatusFormat(c *wire.Coder, s *query.IndexStatus) {
	wire.Text(c, &s.Attribute)
	wire.Bool(c, &s.Ready)
	wire.Float(c, &s.Progress)
	wire.Int(c, &s.Items)
	wire.Int(c, &s.Bytes)
}
