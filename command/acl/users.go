package acl

import (
	"slices"

	"gridis/command"
	"gridis/resp"
	"gridis/tenant"
	"gridis/tenant/acl"
)

func setUser(c *command.Call) error {
	var rules []string
	for _, rule := range c.Args[1:] {
		rules = append(rules, string(rule))
	}
	if err := c.Instance.Tenants.SetUser(c.Tx, c.Tenant, string(c.Args[0]), rules...); err != nil {
		return err
	}
	c.DisconnectUnauthorized()
	c.Reply.OK()
	return nil
}

func deleteUsers(c *command.Call) error {
	if slices.ContainsFunc(c.Args, func(name []byte) bool { return string(name) == tenant.DefaultName }) {
		return resp.Error("ERR The 'default' user cannot be removed")
	}
	deleted := 0
	for _, name := range c.Args {
		if c.Tenant.HasUser(string(name)) {
			c.Tenant.Users.Set(c.Tx, string(name), nil)
			deleted++
		}
	}
	c.DisconnectUnauthorized()
	c.Reply.Int(deleted)
	return nil
}

func list(describe func(*acl.User) string) func(*command.Call) error {
	return func(c *command.Call) error {
		users := c.Tenant.Users.All()
		c.Reply.Array(len(users))
		for _, u := range users {
			c.Reply.String(describe(u))
			c.Tx.Work(16)
		}
		return nil
	}
}

func getUser(c *command.Call) error {
	user, w := c.Tenant.Users.Find(string(c.Args[0])), c.Reply
	if user == nil {
		w.Null()
		return nil
	}
	rights := user.Rights()
	flags, selectors := rights.Flags(), rights.Selectors()
	w.Map(6)
	w.Field("flags").Set(len(flags))
	for _, flag := range flags {
		w.String(flag)
	}
	w.Field("passwords").Strings(rights.Hashes()...)
	describeSelector(w, selectors[0])
	w.Field("selectors").Array(len(selectors) - 1)
	for _, s := range selectors[1:] {
		w.Map(3)
		describeSelector(w, s)
	}
	return nil
}

func describeSelector(w *resp.Writer, s *acl.Selector) {
	w.Field("commands").String(s.Commands())
	w.Field("keys").String(s.Keys())
	w.Field("channels").String(s.Channels())
}
