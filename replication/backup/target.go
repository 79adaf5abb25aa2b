package backup

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gridis/command"
	"gridis/persist/batch"
	"gridis/persist/rdb"
	"gridis/pubsub/journal"
	"gridis/replication/agent"
	"gridis/replication/stage"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// A target is a tenant that a restore fills.
type target struct {
	*Restore
	tenant *tenant.Tenant
	// listing is nil for an RDB file, which has only keys, libraries and search indexes, and leaves the other definitions alone.
	listing *listing
	// created says that the restore has made the tenant, and so must drop it unless it is committed.
	created bool

	stage       *stage.Stage
	file        stage.File
	shared, own batch.Writer // the definitions of the whole tenant, and of its shards
}

func (r *Restore) addTarget(ctx context.Context, name string, l *listing) (*target, error) {
	t := &target{Restore: r, tenant: r.engine.Tenants.Find(name), listing: l}
	switch {
	case slices.ContainsFunc(r.targets, func(other *target) bool { return other.tenant == t.tenant }):
		return nil, fmt.Errorf("the backup has tenant '%.64s' twice", name)
	case t.tenant == nil && (l == nil || l.Login == nil):
		return nil, fmt.Errorf("no such tenant '%.64s', and the file has no login for one", name)
	case t.tenant == nil:
		if err := t.create(ctx, name); err != nil {
			return nil, fmt.Errorf("creating tenant '%.64s': %w", name, err)
		}
	}
	r.targets = append(r.targets, t)
	if t.created { // at once, so that a tenant which a crash leaves behind has its login
		var login batch.Writer
		login.Begin(0)
		login.Add(&store.Change{Op: store.OpDefine, Field: []byte(acl.Sort), Key: []byte(tenant.DefaultName), Value: l.Login})
		login.End()
		if err := t.do(ctx, t.tenant, defineName, "false", string(login.Bytes)); err != nil {
			return nil, err
		}
	}
	t.shared.Begin(0)
	t.own.Begin(0)
	return t, t.check(ctx)
}

func (t *target) do(ctx context.Context, in *tenant.Tenant, name string, args ...string) error {
	var words [][]byte
	for _, arg := range args {
		words = append(words, []byte(arg))
	}
	return agent.With(ctx, t.engine, in, func(a *agent.Agent) error { return a.Do(name, words...) })
}

func (t *target) create(ctx context.Context, name string) error {
	p, number := t.listing.Profile, func(n int64) string { return strconv.FormatInt(n, 10) }
	err := t.do(ctx, t.engine.Tenants.Default(), "TENANT.CREATE", name, "PASSWORD", rand.Text(),
		"MAXMEMORY", number(p.MaxMemory), "POLICY", p.Policy, "MAXCLIENTS", number(p.MaxClients), "MAXOPS", number(p.MaxOps),
		"PLACEMENT", string(p.Placement), "NEARCACHE", number(p.NearCache))
	if err != nil {
		return err
	}
	if t.tenant = t.engine.Tenants.Find(name); t.tenant == nil {
		return tenant.ErrDropped
	}
	t.created = true
	return nil
}

func (t *target) swap() stage.Swap {
	return stage.Swap{Overwrites: t.order.Replace, IsBackup: t.listing != nil, Definitions: t.own.Bytes}
}

// check comes before a tenant is staged, and again before the first of them is changed.
func (t *target) check(ctx context.Context) error {
	err := agent.With(ctx, t.engine, t.tenant, func(a *agent.Agent) error { return stage.Check(a, t.swap()) })
	libraries, _ := t.tenant.Lua.Libraries.Len()
	hasOthers := len(t.tenant.Keysets.All()) > 0 || t.tenant.Lua.Processors.Bytes() > 0
	hasIndex := slices.ContainsFunc(t.file.Indexes, func(x rdb.SearchIndex) bool { return t.tenant.Keysets.SearchIndex(string(x.Name)) != nil })
	switch {
	case err == stage.ErrOccupied || !t.order.Replace && (libraries > 0 || hasIndex || t.listing != nil && hasOthers):
		return fmt.Errorf("tenant '%s' has data already: give --replace to overwrite it", t.tenant.Name)
	case err != nil:
		return fmt.Errorf("tenant '%s': %w", t.tenant.Name, err)
	}
	return nil
}

// addDefinitions takes only those that a backup can have, and keeps the logins of whoever is at work in the tenant.
func (t *target) addDefinitions(encoded []byte) error {
	return batch.Each(encoded, func(c *store.Change) error {
		sort, err := t.tenant.Store.Sort(string(c.Field))
		name := string(c.Key)
		switch {
		case err != nil:
			return err
		case c.Op != store.OpDefine || !sort.Portable || len(c.Value) == 0:
			return fmt.Errorf("it has a record that belongs in no backup, of sort %.64q", c.Field)
		case sort.Name == acl.Sort && (name == tenant.DefaultName || name == t.order.User && t.tenant == t.order.Caller):
		case sort.Shared:
			t.shared.Add(c)
		default:
			t.own.Add(c)
		}
		return nil
	})
}

// commit comes to the keys last. The definitions are in another log, so no transaction could have both.
func (t *target) commit(ctx context.Context) error {
	t.shared.End()
	t.own.End()
	err := agent.With(ctx, t.engine, t.tenant, func(a *agent.Agent) error {
		if err := stage.ReplaceLibraries(a, t.file.Libraries); err != nil {
			return err
		}
		return stage.PutIndexes(a, &t.file)
	})
	if err == nil && t.listing != nil {
		err = t.do(ctx, t.tenant, defineName, strconv.FormatBool(t.order.Replace), string(t.shared.Bytes))
	}
	if err == nil {
		err = t.stage.Commit(ctx, t.swap())
	}
	t.created = t.created && err != nil
	return err
}

func (t *target) close(ctx context.Context) {
	if t.stage != nil {
		t.stage.Close()
	}
	if t.created {
		if err := t.do(ctx, t.engine.Tenants.Default(), "TENANT.DROP", t.tenant.Name); err != nil {
			t.engine.Logger.Warn("a restore has failed, and the tenant that it made is left empty", "tenant", t.tenant.Name, "error", err)
		}
	}
}

const defineName = "REPLICATION.DEFINE"

// Define is the command that makes a backup's shared definitions. It may also remove the others, except users.
var Define = command.Spec{Name: defineName, Syntax: "removes batch", Run: define, Flags: agent.Flags | command.Defines, Scope: command.ScopeTenant}

func define(c *command.Call) error {
	wanted := map[string][]store.Change{}
	if err := batch.Each(c.Args[1], func(d *store.Change) error {
		wanted[string(d.Field)] = append(wanted[string(d.Field)], *d)
		return nil
	}); err != nil {
		return err
	}
	for _, sort := range c.Tenant.Store.Sorts() { // each may need those before it
		if sort.Shared && sort.Portable {
			if err := defineSort(c, sort, wanted[sort.Name], string(c.Args[0]) == "true"); err != nil {
				return err
			}
		}
	}
	c.Reply.OK()
	return nil
}

func defineSort(c *command.Call, sort store.Sort, wanted []store.Change, removes bool) (err error) {
	others := maps.Collect(sort.Stored())
	for _, d := range wanted {
		switch name := string(d.Key); {
		case sort.Name == acl.Sort: // an operator's rules must not open the server to anyone
			err = c.Instance.Tenants.SetUser(c.Tx, c.Tenant, name, append([]string{"reset"}, strings.Split(string(d.Value), "\n")...)...)
		case sort.Name == journal.HeaderSort || string(others[name]) != string(d.Value): // a keyset that was just defined has begun a journal anew
			err = stage.Define(c.Tx, sort.Name, name, d.Value)
		}
		if err != nil {
			return fmt.Errorf("%s %.64q: %v", sort.Name, d.Key, err) //nolint:errorlint // a reply that is wrapped would be sent alone
		}
		delete(others, string(d.Key))
	}
	for name := range others {
		if removes && sort.Name != acl.Sort && err == nil {
			err = stage.Define(c.Tx, sort.Name, name, nil)
		}
	}
	return err
}
