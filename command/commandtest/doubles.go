package commandtest

import (
	"bytes"

	"gridis/resp"
)

// Respelled gives the doubles in a reply one spelling for each value. Redis now
// and then prints other last digits than the nearest, which read back the same,
// and it keeps the sign of a zero score only in a large sorted set.
func Respelled(v resp.Value) resp.Value {
	const fullLength = 16
	if v.Type == resp.TypeBulk || v.Type == resp.TypeDouble {
		f, ok := resp.ParseFloat(v.Text)
		if string(v.Text) == "-0" {
			v.Text = []byte("0")
		} else if ok && len(v.Text) >= fullLength && bytes.ContainsAny(v.Text, ".e") {
			v.Text = resp.AppendFloat(nil, f)
		}
	}
	items := v.Items
	v.Items = nil
	for _, item := range items {
		v.Items = append(v.Items, Respelled(item))
	}
	return v
}
