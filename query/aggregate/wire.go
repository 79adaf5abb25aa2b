package aggregate

import (
	"math"
	"math/big"

	"gridis/store/codec"
)

// GobEncode lets a table travel to where it is merged. Its Request does not.
func (t *Table) GobEncode() ([]byte, error) {
	r := t.others.append(codec.Record(nil).Int(int64(len(t.Columns))))
	for _, g := range t.groups {
		r = g.append(r.Bytes(g.Text))
	}
	return r, nil
}

// GobDecode makes a table that is good only for Merge.
func (t *Table) GobDecode(encoded []byte) error {
	r := codec.Read(append([]byte(nil), encoded...))
	*t = *NewTable(Request{Columns: make([]Column, r.Int())})
	err := t.others.read(&r)
	for len(r.Rest()) > 0 && err == nil {
		err = t.group(r.Bytes()).read(&r)
	}
	return err
}

func (g *Group) append(r codec.Record) codec.Record {
	r = r.Int(int64(g.Entries))
	for _, c := range g.Cells {
		rest, _ := c.sum.rest.GobEncode() // it cannot fail
		r = r.Bool(c.Extreme != nil).Bytes(c.Extreme).List(c.Distinct())
		r = r.Int(int64(c.sum.terms)).Int(c.sum.small).Int(int64(math.Float64bits(c.sum.infinite))).Int(int64(c.sum.places)).Bytes(rest)
	}
	return r
}

func (g *Group) read(r *codec.Reader) error {
	g.Entries = int(r.Int())
	for i := range g.Cells {
		c := &g.Cells[i]
		if present, extreme := r.Bool(), r.Bytes(); present {
			c.Extreme = append([]byte{}, extreme...)
		}
		c.texts = map[string]struct{}{}
		for _, text := range r.List() {
			c.texts[string(text)] = struct{}{}
		}
		c.sum = sum{terms: int(r.Int()), small: r.Int(), infinite: math.Float64frombits(uint64(r.Int())), places: int(r.Int())}
		if rest := r.Bytes(); len(rest) > 0 {
			c.sum.rest = new(big.Int)
			if err := c.sum.rest.GobDecode(rest); err != nil {
				return err
			}
		}
	}
	return r.Err()
}
