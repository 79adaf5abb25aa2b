// Package sentinel answers the questions that clients put to Redis Sentinel, so that they find another member when theirs is lost.
//
// Every member serves every key, so any answer would work. The master is the member that leads the tenant, which
// saves its clients a hop. The other members are its replicas, and all of them are sentinels.
package sentinel

import (
	"net"
	"slices"
	"strconv"

	"gridis/command"
	"gridis/instance"
	"gridis/resp"
	"gridis/session"
)

const asks = command.Connection | command.NoScript | command.Loading | command.Random

// Family declares the commands.
var Family = command.Family{Name: "sentinel", Category: "connection", Commands: []command.Spec{
	{Name: "SENTINEL GET-MASTER-ADDR-BY-NAME", Syntax: "name", Run: masterAddress, Flags: asks,
		Summary: "Gives the host and port of the member that leads the tenant, whatever the name."},
	{Name: "SENTINEL MASTER", Syntax: "name", Run: master, Flags: asks,
		Summary: "Describes that member."},
	{Name: "SENTINEL MASTERS", Run: masters, Flags: asks,
		Summary: "Describes that member under each name that is known."},
	{Name: "SENTINEL REPLICAS", Syntax: "name", Run: replicas, Flags: asks,
		Summary: "Describes the members other than that one."},
	{Name: "SENTINEL SLAVES", Syntax: "name", Run: replicas, Flags: asks,
		Summary: "The older name of SENTINEL REPLICAS."},
	{Name: "SENTINEL SENTINELS", Syntax: "name", Run: sentinels, Flags: asks,
		Summary: "Describes the members other than the one that is asked."},
}}

// A server is a member, at the address that suits one client.
type server struct {
	instance.MemberStatus
	host, port string
}

// servers lists the members that the caller could connect to as it has to this one, which comes first.
func servers(c *command.Call) []server {
	local, status := session.Of(c).Local, c.Instance.Cluster.Status()
	self := server{MemberStatus: instance.MemberStatus{Name: c.Instance.RunID, State: "alive", Self: true}}
	self.host, self.port, _ = net.SplitHostPort(local.String()) // a Unix socket has neither
	secure := self.port == strconv.Itoa(c.Instance.Settings().TLSPort)
	all := []server{self}
	for _, m := range status.Members {
		host, port, err := net.SplitHostPort(addressOf(m, secure))
		switch {
		case err != nil:
		case m.Self:
			all[0] = server{m, host, port}
		default:
			all = append(all, server{m, host, port})
		}
	}
	return all
}

func addressOf(m instance.MemberStatus, secure bool) string {
	if secure {
		return m.TLSAddress
	}
	return m.Address
}

// masterIn is this member while the tenant has no leader that can be reached.
func masterIn(all []server, c *command.Call, name string) server {
	leader := leaderOf(c.Instance, subjectOf(c.Instance, c.Tenant, name))
	return all[max(slices.IndexFunc(all, func(s server) bool { return s.ID == leader && s.isUp() }), 0)]
}

func (s server) isUp() bool { return s.Self || s.State == "alive" || s.State == "leaving" }

// askedName also remembers it, for SENTINEL MASTERS and +switch-master.
func askedName(c *command.Call) string {
	name := string(c.Args[0])
	c.Tenant.MasterNames.Add(name)
	return name
}

func masterAddress(c *command.Call) error {
	s := masterIn(servers(c), c, askedName(c))
	c.Reply.Strings(s.host, s.port)
	return nil
}

func master(c *command.Call) error {
	describeMaster(c, servers(c), askedName(c))
	return nil
}

func masters(c *command.Call) error {
	all, names := servers(c), knownNames(c.Instance, c.Tenant)
	c.Reply.Array(len(names))
	for _, name := range names {
		describeMaster(c, all, name)
	}
	return nil
}

func describeMaster(c *command.Call, all []server, name string) {
	others := strconv.Itoa(len(all) - 1)
	masterIn(all, c, name).describe(c.Reply, name, "master",
		"role-reported", "master", "num-slaves", others, "num-other-sentinels", others, "quorum", strconv.Itoa(len(all)/2+1))
}

func replicas(c *command.Call) error {
	all := servers(c)
	m := masterIn(all, c, askedName(c))
	c.Reply.Array(len(all) - 1)
	for _, s := range all {
		if s != m {
			s.describe(c.Reply, net.JoinHostPort(s.host, s.port), "slave",
				"role-reported", "slave", "master-link-status", "ok", "master-host", m.host, "master-port", m.port)
		}
	}
	return nil
}

func sentinels(c *command.Call) error {
	others := servers(c)[1:]
	c.Reply.Array(len(others))
	for _, s := range others {
		s.describe(c.Reply, s.Name, "sentinel")
	}
	return nil
}

// describe writes every value as a string, as Sentinel does. more has names and values in turn.
func (s server) describe(w *resp.Writer, name, flags string, more ...string) {
	if !s.isUp() {
		flags = "s_down," + flags + ",disconnected"
	}
	fields := append([]string{"name", name, "ip", s.host, "port", s.port, "runid", s.Name, "flags", flags}, more...)
	w.Map(len(fields) / 2)
	for _, field := range fields {
		w.String(field)
	}
}
