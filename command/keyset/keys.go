package keyset

import (
	"fmt"
	"math"

	"gridis/command"
	"gridis/query/attribute"
	"gridis/query/pattern"
)

func buildKey(c *command.Call) error {
	k, err := c.Tenant.Keysets.Resolve(c.Args[0])
	if err != nil {
		return err
	}
	_, texts, err := readObject(k.Pattern, c.Args[1])
	if err != nil {
		return err
	}
	key, err := k.Pattern.Build(texts)
	c.Reply.Bulk(key)
	return err
}

func parseKey(c *command.Call) error {
	k, err := c.Tenant.Keysets.Resolve(c.Args[0])
	if err != nil {
		return err
	}
	var bounds pattern.Bounds
	key := c.Args[1]
	if !k.Pattern.Match(key, &bounds) {
		return fmt.Errorf("the key '%.128s' does not match the pattern '%s'", key, k.Pattern)
	}
	c.Reply.Map(len(k.Pattern.Attributes))
	for i, a := range k.Pattern.Attributes {
		c.Reply.Field(a.Name).Bulk(k.Pattern.Text(key, &bounds, i))
	}
	return nil
}

func getMany(c *command.Call) error { return readMany(c, false) }

func takeMany(c *command.Call) error { return readMany(c, true) }

// readMany treats a key of another family as missing, and so does a take one that is claimed.
func readMany(c *command.Call, deletes bool) error {
	k, err := c.Tenant.Keysets.Resolve(c.Args[0])
	if err != nil {
		return err
	}
	var view attribute.View
	c.Reply.Array(len(c.Args) - 1)
	for _, key := range c.Args[1:] {
		e := c.Tx.Find(key)
		if !k.Show(&view, &e) || deletes && c.Tenant.Keysets.Hides(c.Tx, e.DB(), key) {
			c.Reply.Null()
			continue
		}
		attributes, _ := view.Copy(math.MaxInt)
		command.WriteAttributes(c.Reply, attributes)
		if deletes {
			e.Delete()
		}
	}
	return nil
}
