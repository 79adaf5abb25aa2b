package connection

import (
	"fmt"
	"slices"

	"gridis/command"
	"gridis/instance"
	"gridis/resp"
	"gridis/session"
	"gridis/tenant"
)

func auth(c *command.Call) error {
	user, password := tenant.DefaultName, c.Args[len(c.Args)-1]
	switch {
	case len(c.Args) > 2:
		return command.ErrSyntax
	case len(c.Args) == 2:
		user = string(c.Args[0])
	case !c.Instance.Tenants.Default().NeedsPassword():
		return resp.Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	if err := session.Of(c).LogIn(c, user, password); err != nil {
		return err
	}
	c.Reply.OK()
	return nil
}

func hello(c *command.Call) error {
	protocol, o := c.Caller.Protocol, command.ReadOptions(c.Args)
	if o.More() {
		version, ok := resp.ParseInt(o.Next())
		if !ok {
			return resp.Error("ERR Protocol version is not an integer or out of range")
		}
		if version != 2 && version != 3 {
			return resp.Error("NOPROTO unsupported protocol version")
		}
		protocol = resp.Protocol(version)
	}
	var user, password []byte
	name, logsIn := []byte(c.Caller.Name), false
	for o.More() {
		switch {
		case o.AcceptBefore("AUTH", 2):
			user, password, logsIn = o.Next(), o.Next(), true
		case o.AcceptBefore("SETNAME", 1):
			name = o.Next()
			o.Fail(checkName(name))
		default:
			o.Fail(resp.Error(fmt.Sprintf("ERR Syntax error in HELLO option '%s'", o.Next())))
		}
	}
	if o.Err() == nil && logsIn {
		o.Fail(session.Of(c).LogIn(c, string(user), password))
	}
	if o.Err() != nil {
		return o.Err()
	}
	if !c.Caller.LoggedIn {
		return resp.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
			"option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	c.Caller.Name = string(name)
	session.Of(c).SetProtocol(protocol)
	describeServer(c.Reply, c.Table, session.Of(c))
	return nil
}

func isHelloKeyword(args [][]byte, i int) bool {
	return i == 0 && len(args[0]) == 1 || i == 1 && command.Is(args[1], "AUTH")
}

func describeServer(w *resp.Writer, table *command.Table, client *session.Session) {
	w.Map(7)
	w.Field("server").String("redis")
	w.Field("version").String(instance.RedisVersion)
	w.Field("proto").Int(int(w.Protocol))
	w.Field("id").Int64(client.ID)
	w.Field("mode").String(client.Mode())
	w.Field("role").String(map[bool]string{false: "master", true: "replica"}[client.Tenant.Store.Follows()])
	table.WriteModules(w.Field("modules"))
}

func checkName(name []byte) error {
	if !isOneWord(name) {
		return resp.Error("ERR Client names cannot contain spaces, newlines or special characters.")
	}
	return nil
}

// isOneWord reports whether text can stand in a line of CLIENT LIST.
func isOneWord(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b <= ' ' || b > '~' })
}
