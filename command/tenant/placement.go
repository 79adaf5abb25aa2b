package tenant

import (
	"errors"
	"time"

	"gridis/command"
	"gridis/store"
	"gridis/tenant"
)

// vacate makes sure that a clustered tenant holds nothing, and gets nothing until its placement has changed.
func vacate(c *command.Call, t *tenant.Tenant) error {
	switch {
	case t.IsDefault():
		return errors.New("the default tenant's placement is fixed by --placement when the cluster is founded")
	case c.Nested():
		return errors.New("in a cluster, a transaction cannot change a tenant's placement")
	}
	// The first round spares a tenant that is in use the pause that the second brings.
	_, err := checkEmpty.GatherFrom(c, t, emptiness{Tenant: t.Number()})
	if err == nil {
		_, err = checkEmpty.GatherFrom(c, t, emptiness{Tenant: t.Number(), Suspend: true})
	}
	return err
}

type emptiness struct {
	Tenant  uint64
	Suspend bool
}

var checkEmpty = command.NewPart("tenant.empty", func(c *command.Call, e emptiness, shards store.Shards) (bool, error) {
	const suspension = 3 * time.Second
	t := c.Engine.Tenants.Numbered(e.Tenant)
	if t == nil {
		return false, tenant.ErrStandby
	}
	return true, c.Visit(t, shards, func(tx *store.Tx) error {
		holds := t.Timers.View().Len() > 0
		for part := range tx.Parts() {
			holds = holds || shards.Covers(1<<part.Shard) && part.Len() > 0
		}
		if holds {
			return errors.New("a clustered tenant's placement is fixed once it holds keys or timers")
		}
		if e.Suspend {
			c.Engine.Tenants.Suspend(t, suspension)
		}
		return nil
	})
})
