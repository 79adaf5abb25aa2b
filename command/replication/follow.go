package replication

import (
	"net"
	"strconv"

	"gridis/command"
	"gridis/conf"
	"gridis/replication"
	"gridis/replication/replica"
	"gridis/resp"
)

func follow(c *command.Call) error {
	address, err := conf.ParseSource(string(c.Args[0]), string(c.Args[1]))
	switch {
	case err != nil:
		return err
	case address != "" && !c.Tenant.IsDefault():
		return resp.Error("NOPERM only an operator can make the server connect to another, with TENANT.SET name FOLLOW url")
	}
	c.Tenant.Upstream.Follow(c.Tx, replica.Configured(c.Instance.Settings(), address))
	c.Reply.OK()
	return nil
}

func role(c *command.Call) error {
	w, status := c.Reply, replication.StatusOf(c)
	if source := c.Tenant.Upstream.Source(); source != nil && len(status.Links) > 0 {
		host, port, _ := net.SplitHostPort(source.Address)
		number, _ := strconv.Atoi(port) // it has been checked
		sum := status.Sum()
		w.Array(5)
		w.String("slave")
		w.String(host)
		w.Int(number)
		w.String(string(sum.State))
		w.Int64(sum.Offset)
		return nil
	}
	w.Array(3)
	w.String("master")
	if status.Backlog == nil {
		w.Int(0)
		w.Array(0)
		return nil
	}
	w.Int64(status.Backlog.End)
	w.Array(len(status.Backlog.Replicas))
	for _, r := range status.Backlog.Replicas {
		w.Strings(r.Host, strconv.Itoa(r.Port), strconv.FormatInt(r.Offset, 10))
	}
	return nil
}
