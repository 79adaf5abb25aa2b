// Package vectorset is the commands on vector sets.
package vectorset

import (
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/store/vector"
	"gridis/store/vectorset"
)

const (
	read = command.ReadOnly
	fast = command.Fast
)

var module = command.Module{Name: "vectorset", Version: 1}

// Family declares the commands.
var Family = command.Family{Name: "vectorset", Module: module, Commands: []command.Spec{
	{Name: "VADD", Run: add,
		Syntax: "key [REDUCE dim] (FP32 blob|VALUES num component...) element [CAS] [NOQUANT|Q8|BIN] [EF ef] [SETATTR attributes] [M links]",
		Flags:  command.Write | command.DenyOOM, Keys: command.Key(command.Changes),
		Summary: "Adds an element with its vector, or gives it another, and says whether it is new."},
	{Name: "VREM", Syntax: "key element", Run: remove,
		Flags: command.Write, Keys: command.Key(command.Removes),
		Summary: "Takes an element out of the set and its graph."},
	{Name: "VSETATTR", Syntax: "key element attributes", Run: setAttributes,
		Flags: command.Write | command.DenyOOM | fast, Keys: command.Key(command.Changes),
		Summary: "Replaces the JSON that filters see of an element. An empty string removes it."},

	{Name: "VSIM", Run: similar,
		Syntax: "key (ELE element|FP32 blob|VALUES num component...) [WITHSCORES] [WITHATTRIBS] [COUNT count] [EPSILON distance] " +
			"[EF ef] [FILTER expression] [FILTER-EF effort] [TRUTH] [NOTHREAD]",
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Finds the elements nearest to a vector or to an element, best first. TRUTH compares it with every one."},
	{Name: "VEMB", Syntax: "key element [RAW]", Run: embedding,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads an element's vector, as nearly as it was kept, or with RAW as it is stored."},
	{Name: "VGETATTR", Syntax: "key element", Run: attributes,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Reads an element's attributes."},
	{Name: "VISMEMBER", Syntax: "key element", Run: contains,
		Flags: read, Keys: command.Key(command.Inspects),
		Summary: "Says whether the set has an element."},
	{Name: "VRANGE", Syntax: "key first last [count]", Run: inRange,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Lists elements in the order of their bytes. A bound is [name, (name to leave that out, - or +."},
	{Name: "VRANDMEMBER", Syntax: "key [count]", Run: draw,
		Flags: read | command.Random, Keys: command.Key(command.Reads),
		Summary: "Draws elements, which may repeat if the count is negative."},
	{Name: "VCARD", Syntax: "key", Run: count,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the elements."},
	{Name: "VDIM", Syntax: "key", Run: dimensions,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Counts the components of each stored vector."},
	{Name: "VINFO", Syntax: "key", Run: describe,
		Flags: read | fast, Keys: command.Key(command.Inspects),
		Summary: "Describes a set and its graph."},
	{Name: "VLINKS", Syntax: "key element [WITHSCORES]", Run: links,
		Flags: read | fast, Keys: command.Key(command.Reads),
		Summary: "Lists an element's neighbours in each layer of the graph, from its top one down."},
}}

const (
	errVector resp.Error = "ERR invalid vector specification"
	errEF     resp.Error = "ERR invalid EF"

	maxEF = 1_000_000
)

// open looks up the first argument.
func open(c *command.Call) (vectorset.Set, error) { return vectorset.Open(c.Tx, c.Args[0]) }

// withElement runs a command on the element that its second argument names, or else replies by missing.
func withElement(c *command.Call, missing func(*resp.Writer), run func(s *vectorset.Set, id uint32)) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	if id, found := s.Find(c.Args[1]); found {
		run(&s, id)
	} else {
		missing(c.Reply)
	}
	return nil
}

func replyFalse(w *resp.Writer) { w.Bool(false) }

func readVector(o *command.Options) []float32 {
	switch {
	case o.AcceptBefore("FP32", 1):
		if blob := o.Next(); len(blob) > 0 && len(blob)%4 == 0 && len(blob) <= 4*vector.MaxDim {
			return vectorset.Floats(blob)
		}
	case o.AcceptBefore("VALUES", 1):
		v := make([]float32, o.IntIn(1, int64(min(len(o.Rest())-1, vector.MaxDim)), errVector))
		for i := range v {
			x, isNumber := resp.ParseFloat(o.Next())
			if !isNumber {
				o.Fail(errVector)
			}
			v[i] = float32(x)
		}
		return v
	}
	o.Fail(errVector)
	return nil
}

func errDimensions(got, want int) error {
	return resp.Error(fmt.Sprintf("ERR Vector dimension mismatch - got %d but set has %d", got, want))
}

func errInputDimensions(got, want int) error {
	return resp.Error(fmt.Sprintf("ERR Input dimension mismatch for projection - got %d but projection expects %d", got, want))
}
