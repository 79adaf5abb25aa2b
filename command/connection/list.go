package connection

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gridis/command"
	"gridis/resp"
	"gridis/session"
	"gridis/tenant"
)

// A filter picks clients.
type filter func(*session.Session) bool

func describeSelf(c *command.Call) error {
	session.Of(c).Publish()
	c.Reply.Verbatim("txt", session.Of(c).Describe()+"\n")
	return nil
}

func list(c *command.Call) error {
	clients, o := session.Peers(c), command.ReadOptions(c.Args)
	switch {
	case len(c.Args) == 2 && o.Accept("TYPE"):
		f := tenant.ConnFilter{Kind: readType(&o)}
		clients = slices.DeleteFunc(clients, func(s *session.Session) bool { return !s.Matches(f) })
	case len(c.Args) >= 2 && o.Accept("ID"):
		for clients = nil; o.More(); {
			if s := session.Of(c).Peer(o.IntOr("ERR Invalid client ID")); s != nil {
				clients = append(clients, s)
			}
		}
	case o.More():
		return command.ErrSyntax
	}
	var lines strings.Builder
	for _, s := range clients {
		lines.WriteString(s.Describe() + "\n")
		c.Tx.Work(16)
	}
	c.Reply.Verbatim("txt", lines.String())
	return o.Err()
}

func kill(c *command.Call) error {
	if len(c.Args) == 1 {
		if killAll(c, []filter{hasAddress(string(c.Args[0]))}) == 0 {
			return resp.Error("ERR No such client")
		}
		c.Reply.OK()
		return nil
	}
	filters, shared, err := readFilters(c)
	if err != nil {
		return err
	}
	killed, elsewhere := killAll(c, filters), 0
	if shared != nil {
		c.Aside(func() { elsewhere, err = c.Instance.Cluster.KillElsewhere(c.Tenant, *shared) })
	}
	c.Reply.Int(killed + elsewhere)
	return err
}

func killAll(c *command.Call, filters []filter) (killed int) {
	for _, s := range session.Peers(c) {
		if !slices.ContainsFunc(filters, func(matches filter) bool { return !matches(s) }) {
			c.Disconnect(s)
			killed++
		}
	}
	return killed
}

// readFilters also returns the filter for the other members, if the request names a user and no connection of this member's.
func readFilters(c *command.Call) (filters []filter, shared *tenant.ConnFilter, err error) {
	var f tenant.ConnFilter
	skipSelf, o := true, command.ReadOptions(c.Args)
	for o.More() {
		switch {
		case o.Accept("ID"):
			id := o.IntIn(1, math.MaxInt64, resp.Error("ERR client-id should be greater than 0"))
			filters = append(filters, func(s *session.Session) bool { return s.ID == id })
		case o.Accept("TYPE"):
			f.Kind = readType(&o)
		case o.Accept("ADDR"):
			filters = append(filters, hasAddress(string(o.Next())))
		case o.Accept("LADDR"):
			address := string(o.Next())
			filters = append(filters, func(s *session.Session) bool { return s.Local.String() == address })
		case o.Accept("USER"):
			f.User = string(o.Next())
			if !c.Tenant.HasUser(f.User) {
				o.Fail(resp.Error(fmt.Sprintf("ERR No such user '%s'", f.User)))
			}
		case o.Accept("MAXAGE"):
			f.AgeSeconds = o.IntOr("ERR maxage is not an integer or out of range")
			if f.AgeSeconds <= 0 {
				o.Fail(resp.Error("ERR maxage should be greater than 0"))
			}
		case o.Accept("SKIPME"):
			if skipSelf = o.Accept("YES"); !skipSelf && !o.Accept("NO") {
				o.Fail(command.ErrSyntax)
			}
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	if f.User != "" && filters == nil {
		shared = &f
	}
	return append(filters, func(s *session.Session) bool { return s.Matches(f) && (s != session.Of(c) || !skipSelf) }), shared, o.Err()
}

func hasAddress(address string) filter {
	return func(s *session.Session) bool { return s.Remote.String() == address }
}

func readType(o *command.Options) string {
	word := o.Next()
	kind := strings.ToLower(string(word))
	if !slices.Contains([]string{"normal", "pubsub", "master", "replica", "slave"}, kind) {
		o.Fail(resp.Error(fmt.Sprintf("ERR Unknown client type '%s'", word)))
	}
	return strings.Replace(kind, "slave", "replica", 1)
}
