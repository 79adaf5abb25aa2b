package aggregate

import (
	"math"
	"math/big"

	"gridis/store/codec"
)

// Encode lets a table travel to the member that merges it. Its Request is left out.
func (t *Table) Encode() []byte {
	r := t.others.append(codec.Record(nil).Int(int64(len(t.Columns))))
	for _, g := range t.groups {
		r = g.append(r.Bytes(g.Text))
	}
	return r
}

// Decode reads what Encode wrote. The table is good only as the argument of Merge.
func Decode(encoded []byte) (*Table, error) {
	r := codec.Read(encoded)
	t := NewTable(Request{Columns: make([]Column, r.Int())})
	t.others.read(&r)
	for len(r.Rest()) > 0 {
		t.group(r.Bytes()).read(&r)
	}
	return t, r.Err()
}

func (g *Group) append(r codec.Record) codec.Record {
	r = r.Int(int64(g.Entries))
	for _, c := range g.Cells {
		r = r.Bool(c.Extreme != nil).Bytes(c.Extreme).List(c.Distinct())
		r = r.Int(int64(c.sum.terms)).Int(c.sum.small).Int(int64(math.Float64bits(c.sum.infinite))).Int(int64(c.sum.places))
		r = r.Bool(c.sum.rest != nil)
		if rest := c.sum.rest; rest != nil {
			r = r.Bool(rest.Sign() < 0).Bytes(rest.Bytes())
		}
	}
	return r
}

func (g *Group) read(r *codec.Reader) {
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
		if r.Bool() {
			negative := r.Bool()
			c.sum.rest = new(big.Int).SetBytes(r.Bytes())
			if negative {
				c.sum.rest.Neg(c.sum.rest)
			}
		}
	}
}
