package vectorset

import (
	"bytes"

	"gridis/command"
	"gridis/resp"
	"gridis/store/vectorset"
)

func embedding(c *command.Call) error {
	for _, option := range c.Args[2:] {
		if !command.Is(option, "RAW") {
			return resp.Error("ERR invalid option")
		}
	}
	return withElement(c, (*resp.Writer).Null, func(s *vectorset.Set, id uint32) {
		config, e := s.Config(), s.Element(id).Embedding
		if len(c.Args) > 2 {
			replyRaw(c.Reply, config.Quantization, e)
			return
		}
		c.Reply.Array(config.Dim)
		for _, x := range config.Vector(e) {
			c.Reply.Double(float64(x))
			c.Tx.Work(1)
		}
	})
}

func replyRaw(w *resp.Writer, q vectorset.Quantization, e vectorset.Embedding) {
	factors := []float32{e.Norm}
	if q == vectorset.Int8 {
		factors = append(factors, e.Peak)
	}
	w.Array(2 + len(factors))
	w.Status(q.String())
	w.Bulk(e.Components)
	for _, factor := range factors {
		w.Double(float64(factor))
	}
}

func attributes(c *command.Call) error {
	return withElement(c, (*resp.Writer).Null, func(s *vectorset.Set, id uint32) { replyAttributes(c.Reply, s.Element(id).Attributes) })
}

func replyAttributes(w *resp.Writer, attributes []byte) {
	if len(attributes) == 0 {
		w.Null()
	} else {
		w.Bulk(attributes)
	}
}

func contains(c *command.Call) error {
	return withElement(c, replyFalse, func(*vectorset.Set, uint32) { c.Reply.Bool(true) })
}

func links(c *command.Call) error {
	withScores := len(c.Args) == 3 && command.Is(c.Args[2], "WITHSCORES")
	if len(c.Args) > 2 && !withScores {
		return c.ErrArity()
	}
	return withElement(c, (*resp.Writer).Null, func(s *vectorset.Set, id uint32) {
		g := s.Graph()
		c.Reply.Array(g.Level(id) + 1)
		for layer := g.Level(id); layer >= 0; layer-- {
			neighbours := g.Links(id, layer)
			if withScores {
				c.Reply.Map(len(neighbours))
			} else {
				c.Reply.Array(len(neighbours))
			}
			for _, other := range neighbours {
				c.Reply.Bulk(s.Name(other))
				if withScores {
					c.Reply.Double(float64(float32(score(g.Distance(g.Point(id), other)))))
				}
			}
			c.Tx.Work(len(neighbours))
		}
	})
}

func count(c *command.Call) error {
	s, err := open(c)
	c.Reply.Int(s.Len())
	return err
}

func dimensions(c *command.Call) error {
	s, err := open(c)
	if err != nil {
		return err
	}
	if !s.Exists() {
		return resp.Error("ERR key does not exist")
	}
	c.Reply.Int(s.Config().Dim)
	return nil
}

func describe(c *command.Call) error {
	s, err := open(c)
	if err != nil || !s.Exists() {
		c.Reply.NullArray()
		return err
	}
	field := func(name string) *resp.Writer {
		c.Reply.Status(name)
		return c.Reply
	}
	config := s.Config()
	c.Reply.Map(9)
	field("quant-type").Status(config.Quantization.String())
	field("hnsw-m").Int(config.M)
	field("vector-dim").Int(config.Dim)
	field("projection-input-dim").Int(config.InputDim)
	field("size").Int(s.Len())
	field("max-level").Int(s.Graph().TopLevel())
	field("attributes-count").Int(s.WithAttributes())
	field("vset-uid").Int(0) // Redis numbers its sets for the sake of its threads
	field("hnsw-max-node-uid").Int(s.Graph().EndID())
	return nil
}

func draw(c *command.Call) (err error) {
	count := int64(1)
	switch {
	case len(c.Args) > 2:
		return c.ErrArity()
	case len(c.Args) == 2:
		count, err = command.IntOr(c.Args[1], "ERR COUNT value is not an integer")
	}
	if err != nil || count == 0 {
		c.Reply.Array(0)
		return err
	}
	s, err := open(c)
	switch {
	case err != nil:
		return err
	case len(c.Args) == 2:
		write := func(id uint32) { c.Reply.Bulk(s.Name(id)) }
		return command.Draw[uint32]{From: &s, Name: s.Name, Begin: c.Reply.Array, Write: write}.Reply(c, count)
	case s.Exists():
		c.Reply.Bulk(s.Name(s.Random()))
	default:
		c.Reply.Null()
	}
	return nil
}

// bound is one end of a range of names.
type bound struct {
	mark byte // [, (, - or +
	name []byte
}

func parseBound(arg []byte) (b bound, valid bool) {
	if len(arg) == 0 {
		return b, false
	}
	b = bound{arg[0], arg[1:]}
	if len(b.name) == 0 {
		return b, b.mark == '-' || b.mark == '+'
	}
	return b, b.mark == '[' || b.mark == '('
}

func (b bound) leavesOut(name []byte) bool { return b.mark == '(' && bytes.Equal(name, b.name) }

func inRange(c *command.Call) (err error) {
	limit := int64(-1)
	switch {
	case len(c.Args) > 4:
		return c.ErrArity()
	case len(c.Args) == 4:
		limit, err = command.IntOr(c.Args[3], "ERR invalid COUNT value")
	}
	first, firstIsValid := parseBound(c.Args[1])
	last, lastIsValid := parseBound(c.Args[2])
	switch {
	case err != nil:
		return err
	case !firstIsValid:
		return resp.Error("ERR invalid start range format")
	case !lastIsValid:
		return resp.Error("ERR invalid end range format")
	case first.mark == '+' || last.mark == '-':
		return resp.Error("ERR '-' can only be used as first argument, '+' only as second")
	}
	s, err := open(c)
	if err != nil || !s.Exists() {
		c.Reply.Array(0)
		return err
	}
	for l := (command.Listing{Reply: c.Reply}); l.NextPass(); {
		for id := range s.From(first.name) {
			name := s.Name(id)
			if int64(l.Items) == limit || last.mark != '+' && bytes.Compare(name, last.name) > 0 {
				break
			}
			if !first.leavesOut(name) && !last.leavesOut(name) && l.Add() {
				c.Reply.Bulk(name)
			}
		}
	}
	return nil
}
