package keyset_test

import (
	"slices"
	"strings"
	"testing"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/resp"
)

// client fails its test at any error reply.
type client struct {
	*commandtest.Conn
	t testing.TB
}

func connect(t testing.TB, s *commandtest.Server) client { return client{s.Connect(), t} }

func (c client) do(words ...string) resp.Value {
	c.t.Helper()
	v := c.Do(words...)
	if v.Type == resp.TypeError {
		c.t.Fatalf("%.200q: %s", words, v.Text)
	}
	return v
}

func (c client) texts(words ...string) []string {
	c.t.Helper()
	return texts(c.do(words...))
}

// pages runs a query with a cursor to its end, calling between after each page but the last.
func (c client) pages(query []string, size string, between func()) (keys []string) {
	c.t.Helper()
	for cursor := "0"; ; between() {
		page := c.do(slices.Concat(query, []string{"CURSOR", cursor, "COUNT", size})...)
		keys = append(keys, texts(page.Items[1])...)
		if cursor = string(page.Items[0].Text); cursor == "0" {
			return keys
		}
	}
}

func texts(v resp.Value) (all []string) {
	for _, item := range v.Items {
		all = append(all, string(item.Text))
	}
	return all
}

func field(m resp.Value, name string) resp.Value {
	for pair := range slices.Chunk(m.Items, 2) {
		if string(pair[0].Text) == name {
			return pair[1]
		}
	}
	return resp.Value{}
}

func sorted(keys []string) []string { return slices.Sorted(slices.Values(keys)) }

func expectKeys(t testing.TB, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s\n got %d: %.40q\nwant %d: %.40q", what, len(got), got[:min(len(got), 40)], len(want), want[:min(len(want), 40)])
	}
}

// tableWith is every command, the given ones, and BATCH, which runs commands that
// semicolons separate as one transaction. Between "(" and ")" they are rolled back.
func tableWith(more ...command.Spec) *command.Table {
	batch := command.Spec{Name: "BATCH", Syntax: "word...", Scope: command.ScopeTenant, Run: func(c *command.Call) error {
		words := c.Args
		c.Reply.OK()
		return runBatch(c, &words)
	}}
	return command.NewTable(append(catalog.Families(), command.Family{Commands: append(more, batch)})...)
}

func runBatch(c *command.Call, rest *[][]byte) error {
	for len(*rest) > 0 {
		n := slices.IndexFunc(*rest, func(word []byte) bool { return len(word) == 1 && strings.Contains("(;)", string(word)) })
		words, mark := (*rest)[:n], (*rest)[n][0]
		*rest = (*rest)[n+1:]
		if len(words) > 0 {
			r, err := c.Table.Resolve(words)
			if err != nil {
				return err
			}
			_ = c.Run(r, new(resp.Writer))
		}
		switch mark {
		case ')':
			return nil
		case '(':
			point := c.Tx.Savepoint()
			err := runBatch(c, rest)
			c.Tx.Rollback(point)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
