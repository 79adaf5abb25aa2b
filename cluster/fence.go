package cluster

import (
	"cmp"
	"errors"
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
)

// A tenant can change between whole and spread only while it is empty. The leader of each of its shards checks that,
// and then fences the tenant: it refuses the tenant's requests until the new placement has been applied.

// fenceTimeout ends a fence if the new placement never arrives.
const fenceTimeout = 3 * time.Second

// FenceEmpty implements instance.Member.
func (n *Node) FenceEmpty(t *tenant.Tenant) (placedAt uint64, err error) {
	if t.IsDefault() {
		return 0, errors.New("the default tenant's placement is fixed by --placement when the cluster is founded")
	}
	// The first round only checks, so that a tenant that holds data is refused without being fenced.
	for _, suspend := range []bool{false, true} {
		covered, err := n.askLeaders(serviceFence, codec.Record(nil).Int(int64(t.Number())).Bool(suspend))
		if err != nil || !covered {
			return 0, cmp.Or[error](err, command.ErrClusterDown)
		}
	}
	// This exceeds the generation in the stamp of every entry so far, so all of those become void for the tenant.
	return n.definitions.group.Committed() + 1, nil
}

// fenceEmpty serves FenceEmpty. It returns the tenant's shards that this member leads, if they are empty, and fences
// the tenant if the request says to.
func (n *Node) fenceEmpty(request []byte) (store.Shards, error) {
	r := codec.Read(request)
	t, suspend := n.engine.Tenants.Numbered(uint64(r.Int())), r.Bool()
	if t == nil || t.Store.Led() == 0 {
		return 0, nil
	}
	tx := t.NewTx(tenant.Background{Clock: n.engine.Clock})
	tx.RequireLeader = t.Store.Led()
	switch err := tx.Lock(store.AllShards); {
	case err == tenant.ErrNotLeader:
		return 0, nil
	case err != nil:
		return 0, err
	}
	holds := t.Timers.View().Len() > 0
	for slice := range tx.DBSlices() {
		holds = holds || tx.RequireLeader.Covers(1<<slice.Shard) && slice.Len() > 0
	}
	if suspend && !holds {
		n.engine.Tenants.Suspend(t, fenceTimeout)
	}
	confirmed := tx.Commit()
	tx.Unlock()
	switch {
	case confirmed.Wait() != nil:
		return 0, nil
	case holds:
		return 0, resp.Error("ERR a clustered tenant's placement is fixed once it holds keys or timers")
	}
	return tx.RequireLeader, nil
}
