package tenant

import (
	"fmt"
	"math"

	"gridis/command"
	"gridis/conf"
	"gridis/replication/remote"
	"gridis/resp"
	"gridis/session"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/upstream"
)

// own is the options that are kept in the tenant itself, and not in its profile. Each is nil unless it is given.
type own struct {
	password []byte
	source   *upstream.Source
}

// readOptions changes profile, and returns the other options. No error
// repeats a word, since a misplaced one may be the password.
func readOptions(args [][]byte, profile *tenant.Profile) (given own, err error) {
	o := command.ReadOptions(args)
	for o.More() {
		switch {
		case o.Accept("PASSWORD"):
			if given.password = o.Next(); len(given.password) == 0 {
				o.Fail(tenant.ErrEmptyPassword)
			}
		case o.Accept("MAXMEMORY"):
			profile.MaxMemory = readSize(&o, "MAXMEMORY")
		case o.Accept("POLICY"):
			policy, err := store.ParsePolicy(string(o.Next()))
			profile.Policy = policy.String()
			o.Fail(err)
		case o.Accept("MAXCLIENTS"):
			profile.MaxClients = readCount(&o, "MAXCLIENTS")
		case o.Accept("MAXOPS"):
			profile.MaxOps = readCount(&o, "MAXOPS")
		case o.Accept("PLACEMENT"):
			profile.Placement = readPlacement(&o)
		case o.Accept("NEARCACHE"):
			profile.NearCache = readSize(&o, "NEARCACHE")
		case o.Accept("FOLLOW"):
			given.source = readSource(&o)
		default:
			o.Fail(resp.Error("ERR syntax error: the options are PASSWORD, MAXMEMORY, POLICY, MAXCLIENTS, MAXOPS, PLACEMENT, NEARCACHE and FOLLOW"))
		}
	}
	return given, o.Err()
}

func readSource(o *command.Options) *upstream.Source {
	if o.Accept("NONE") {
		return new(upstream.Source)
	}
	e, err := remote.ParseURL(string(o.Next()))
	o.Fail(err)
	return &upstream.Source{Address: e.Address, User: e.User, Password: e.Password, TLS: e.TLS}
}

func readPlacement(o *command.Options) tenant.Placement {
	switch {
	case o.Accept("WHOLE"):
		return tenant.Whole
	case o.Accept("SPREAD"):
		return tenant.Spread
	case !o.Accept("AUTO"):
		o.Fail(resp.Error("ERR PLACEMENT is AUTO, WHOLE or SPREAD"))
	}
	return tenant.Auto
}

func readSize(o *command.Options, option string) int64 {
	const largest = 1 << 48 // so that a sum over tenants cannot overflow
	size, err := conf.ParseSize(string(o.Next()))
	if err != nil || int64(size) > largest {
		o.Fail(fmt.Errorf("%s is a size such as 64mb, or 0 for none", option))
	}
	return int64(size)
}

func readCount(o *command.Options, option string) int64 {
	return o.IntIn(0, math.MaxInt64, fmt.Errorf("%s is a whole number, or 0 for no limit", option))
}

func describe(c *command.Call, t *tenant.Tenant) {
	profile, moves, w := t.Profile(), c.Instance.Cluster.Moves(t), c.Reply
	clients := t.LoggedIn()
	if t.IsDefault() {
		clients = len(session.Peers(c)) // those that need no password never log in
	}
	w.Map(16)
	w.Field("name").String(t.Name)
	w.Field("maxmemory").Int64(profile.MaxMemory)
	w.Field("policy").String(t.Store.Policy().String())
	w.Field("maxclients").Int64(profile.MaxClients)
	w.Field("maxops").Int64(profile.MaxOps)
	w.Field("placement").String(string(profile.Placement))
	w.Field("nearcache").Int64(profile.NearCache)
	w.Field("used_memory").Int64(t.TotalMemory())
	w.Field("connected_clients").Int(clients)
	w.Field("throttled_commands").Int64(t.Throttle.Waits())
	w.Field("partitions").Int(moves.Partitions)
	w.Field("shards_to_move").Int(moves.ShardsLeft)
	w.Field("moved_bytes").Int64(moves.CopiedBytes)
	w.Field("cross_partition_transactions").Int64(t.Stats.Sum().CrossPartition)
	writeMemory(w.Field("memory"), t)
	if source := t.Upstream.Source(); source != nil {
		w.Field("follows").String(source.Address)
	} else {
		w.Field("follows").Null()
	}
}

// writeMemory says where the bytes of this member's copy are, in the names of INFO. It takes none of the tenant's locks.
func writeMemory(w *resp.Writer, t *tenant.Tenant) {
	overhead := t.Overhead()
	sizes := overhead.Sizes()
	w.Map(2 + len(sizes))
	w.Field("used_memory_dataset").Int64(t.Store.Account().UsedBy(store.AllShards))
	w.Field("used_memory_scripts").Int64(overhead.Code)
	for _, size := range sizes {
		w.Field(size.Name).Int64(size.Bytes)
	}
}
