package keyset

import (
	"bytes"
	"slices"

	"gridis/command"
	"gridis/query"
	"gridis/store"
)

// writeFamilies replies to a query with INCLUDE. Each entry comes with a map from each of some keysets to its children there.
func writeFamilies(c *command.Call, parents *query.Keyset, rows []query.Row, include [][]byte) (err error) {
	children := make([][][]query.Row, len(include))
	for i, name := range include {
		if children[i], err = childrenOf(c, parents, rows, name); err != nil {
			return err
		}
	}
	c.Reply.Array(len(rows))
	for r, row := range rows {
		c.Reply.Array(3)
		c.Reply.Bulk(row.Key)
		command.WriteAttributes(c.Reply, row.Attributes)
		c.Reply.Map(len(include))
		for i, name := range include {
			c.Reply.Bulk(name)
			writeRows(c, children[i][r], true)
		}
	}
	return nil
}

// childrenOf lists each row's children in a keyset, by key.
func childrenOf(c *command.Call, parents *query.Keyset, rows []query.Row, keyset []byte) ([][]query.Row, error) {
	k, err := c.Tenant.Keysets.Named(string(keyset))
	if err != nil {
		return nil, err
	}
	attributes, err := k.Links(parents)
	if err != nil {
		return nil, err
	}
	names, places := [][]byte{}, map[string][]int{}
	for i, row := range rows {
		for _, name := range parents.NamesOf(row.Key) {
			c.Tx.Borrow(2 * (store.MapEntryBytes + len(name)))
			names, places[string(name)] = append(names, name), append(places[string(name)], i)
		}
	}
	families := make([][]query.Row, len(rows))
	for _, attribute := range attributes {
		q := &Query{Keyset: keyset, Access: command.Reads, Among: names, Shape: &query.Shape{WithValues: true, Link: []byte(attribute)}}
		if _, err := q.begin(c); err != nil {
			return nil, err
		}
		found, err := findAll(c, q, findRows)
		if err != nil {
			return nil, err
		}
		for _, child := range found {
			for _, link := range child.Links {
				for _, i := range places[string(link)] {
					families[i] = store.Append(c.Tx, families[i], child)
				}
			}
		}
	}
	for i, family := range families {
		slices.SortFunc(family, func(a, b query.Row) int { return bytes.Compare(a.Key, b.Key) })
		families[i] = slices.CompactFunc(family, func(a, b query.Row) bool { return bytes.Equal(a.Key, b.Key) })
	}
	return families, nil
}
