package server

import (
	"bytes"
	"slices"

	"gridis/command"
	"gridis/conf"
	"gridis/instance"
	"gridis/internal/glob"
	"gridis/resp"
	"gridis/session"
)

func getSettings(c *command.Call) error {
	start, found := c.Reply.Mark(), 0
	for _, setting := range c.Instance.SettingsOf(c.Tenant).All() {
		for _, name := range []string{setting.Name, setting.Alias} {
			matches := func(pattern []byte) bool { return glob.Match(bytes.ToLower(pattern), name) }
			if name != "" && instance.MaySee(c.Tenant, setting) && slices.ContainsFunc(c.Args, matches) {
				c.Reply.Field(name).String(setting.String())
				found++
			}
		}
	}
	c.Reply.Insert(start, (*resp.Writer).Map, found)
	return nil
}

func setSettings(c *command.Call) error {
	if len(c.Args)%2 != 0 {
		return command.ErrSyntax
	}
	if err := c.Instance.Configure(c.Tx, c.Tenant, c.Args); err != nil {
		return err
	}
	c.Reply.OK()
	return nil
}

func isPublicSetting(args [][]byte, i int) bool {
	setting, known := new(conf.Settings).Lookup(string(args[i-i%2]))
	return known && (i%2 == 0 || !setting.Secret)
}

func resetStats(c *command.Call) error {
	for _, s := range session.Peers(c) {
		s.CountOutbox(c.Tenant) // or it would be added after the reset
	}
	c.Tenant.Stats.Reset()
	c.Tenant.Users.Log.ResetTotals()
	c.Tx.ResetCounts()
	c.Tenant.Store.Relocations.Reset()
	c.Tenant.Near().ResetStats()
	c.Tenant.Lua.Scripts.ResetEvicted()
	c.Reply.OK()
	return nil
}
