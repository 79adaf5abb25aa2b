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

// A tenant's placement can change only while it holds nothing. Every leader of its shards
// checks that, and then stops serving it until the change has arrived.

// fenceTimeout is how long a leader waits for the change, in case that fails after all.
const fenceTimeout = 3 * time.Second

// FenceEmpty implements instance.Member.
func (n *Node) FenceEmpty(t *tenant.Tenant) (placedAt uint64, err error) {
	if t.IsDefault() {
		return 0, errors.New("the default tenant's placement is fixed by --placement when the cluster is founded")
	}
	// The first round spares a tenant that is in use the pause that the second brings.
	for _, suspend := range []bool{false, true} {
		covered, err := n.askLeaders(serviceFence, codec.Record(nil).Int(int64(t.Number())).Bool(suspend))
		if err != nil || !covered {
			return 0, cmp.Or[error](err, command.ErrClusterDown)
		}
	}
	// This is higher than the generation of the definitions under which anything has been written so far.
	return n.definitions.group.Committed() + 1, nil
}

// fenceEmpty answers FenceEmpty with the shards that this member leads, and has found empty.
func (n *Node) fenceEmpty(request []byte) (store.Shards, error) {
	r := codec.Read(request)
	t, suspend := n.engine.Tenants.Numbered(uint64(r.Int())), r.Bool()
	if t == nil || t.Store.Led() == 0 {
		return 0, nil
	}
	tx := t.NewTx(tenant.Background{})
	tx.RequireLeader = t.Store.Led()
	switch err := tx.Lock(store.AllShards); {
	case err == tenant.ErrNotLeader:
		return 0, nil
	case err != nil:
		return 0, err
	}
	holds := t.Timers.View().Len() > 0
	for part := range tx.DBSlices() {
		holds = holds || tx.RequireLeader.Covers(1<<part.Shard) && part.Len() > 0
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
