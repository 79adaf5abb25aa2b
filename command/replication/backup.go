package replication

import (
	"cmp"
	"fmt"
	"slices"

	"gridis/command"
	"gridis/replication/backup"
	"gridis/resp"
	"gridis/session"
	"gridis/session/outbox"
	"gridis/tenant"
)

const (
	errNotRestoring resp.Error = "ERR no restore has begun on this connection"
	errOtherTenant  resp.Error = "NOPERM only an operator with every right can reach another tenant's data"
)

func mayReachOthers(c *command.Call) bool {
	return c.Tenant.IsDefault() && c.Caller.Rights().Unrestricted()
}

func takeBackup(c *command.Call) error {
	tenants, err := chooseTenants(c)
	if err != nil {
		return err
	}
	err = stream(c, func(s *session.Session) error {
		var reply resp.Writer
		return backup.Take(s.Engine, tenants, func(piece []byte) error {
			reply.Shrink(outbox.MaxReusedBytes)
			reply.Bulk(piece)
			return s.Stream(reply.Bytes())
		})
	})
	c.Caller.Closing = true // no client could take its next reply for another command's
	return err
}

func chooseTenants(c *command.Call) ([]*tenant.Tenant, error) {
	named := len(c.Args) == 2 && command.Is(c.Args[0], "TENANT")
	switch own := named && string(c.Args[1]) == c.Tenant.Name || !named && !c.Tenant.IsDefault(); {
	case len(c.Args) > 0 && !named:
		return nil, command.ErrSyntax
	case !c.MayAccessEveryKey(command.Reads):
		return nil, errKeysDenied
	case own:
		return []*tenant.Tenant{c.Tenant}, nil
	case !mayReachOthers(c) && (named || len(c.Instance.Tenants.All()) > 1):
		return nil, errOtherTenant
	case !named:
		return slices.SortedFunc(slices.Values(c.Instance.Tenants.All()), func(a, b *tenant.Tenant) int { return cmp.Compare(a.Number(), b.Number()) }), nil
	}
	if t := c.Instance.Tenants.Find(string(c.Args[1])); t != nil {
		return []*tenant.Tenant{t}, nil
	}
	return nil, fmt.Errorf("no such tenant '%.64s'", c.Args[1])
}

func beginRestore(c *command.Call) error {
	order, o := backup.Order{Caller: c.Tenant, User: c.Caller.User()}, command.ReadOptions(c.Args)
	for o.More() {
		switch {
		case o.Accept("TENANT"):
			order.Tenant = string(o.Next())
		case o.Accept("REPLACE"):
			order.Replace = true
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	switch {
	case o.Err() != nil:
		return o.Err()
	case !c.Caller.Rights().Unrestricted():
		return resp.Error("NOPERM a restore can add users, code and timers, so it needs a user with every right")
	case order.Tenant != "" && order.Tenant != c.Tenant.Name && !mayReachOthers(c):
		return errOtherTenant
	}
	s := session.Of(c)
	if s.Upload != nil {
		s.Upload.Abort()
	}
	s.Upload = backup.BeginRestore(s.Engine, order)
	c.Reply.OK()
	return nil
}

func continueRestore(c *command.Call) (err error) {
	upload := session.Of(c).Upload
	if upload == nil {
		return errNotRestoring
	}
	c.Aside(func() { _, err = upload.Write(c.Args[0]) })
	c.Reply.OK()
	return err
}

func commitRestore(c *command.Call) (err error) {
	s := session.Of(c)
	restore, begun := s.Upload.(*backup.Restore)
	if !begun {
		return errNotRestoring
	}
	s.Upload = nil
	if !c.Caller.Rights().Unrestricted() {
		restore.Abort()
	}
	var summary backup.Summary
	c.Aside(func() { summary, err = restore.Commit() })
	w := c.Reply
	w.Map(4)
	w.Field("tenants").Int(summary.Tenants)
	w.Field("keys").Int(summary.Keys)
	w.Field("expired").Int(summary.Expired)
	w.Field("warnings").Strings(summary.Warnings...)
	return err
}
