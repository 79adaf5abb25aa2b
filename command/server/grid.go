package server

import (
	"gridis/command"
	"gridis/command/wire"
	"gridis/replication"
	"gridis/store"
)

// ownSizes is those of all that this member has, or for a client of Redis Cluster of what it leads.
func ownSizes(c *command.Call) []store.Size {
	if c.Caller.Direct {
		defer c.Tx.Only(c.Tx.Led())()
	}
	return sizesOf(c)
}

// sizesOf measures each database's part in the locked shards.
func sizesOf(c *command.Call) (sizes []store.Size) {
	for db := range c.Instance.Settings().Databases {
		sizes = append(sizes, c.Tx.Size(db))
	}
	return sizes
}

var measureLeaders = command.NewPart("info.sizes", wire.Nothing, wire.Slice(replication.SizeFormat), func(c *command.Call, _ struct{}, shards store.Shards) (sizes []store.Size, err error) {
	err = c.Locked(shards, func() error {
		sizes = sizesOf(c)
		return nil
	})
	return sizes, err
})

// gatherSizes returns nil if the sizes are to be this member's own: INFO must answer even when the cluster cannot.
func gatherSizes(c *command.Call) []store.Size {
	if !c.Coordinates() || c.Caller.Direct || !c.Instance.Cluster.Status().Healthy {
		return nil
	}
	parts, err := measureLeaders.Gather(c, struct{}{}, store.AllShards)
	if err != nil {
		return nil
	}
	sizes := parts[0]
	for _, part := range parts[1:] {
		for db := range min(len(part), len(sizes)) {
			sizes[db].Add(part[db])
		}
	}
	return sizes
}

func (r *report) grid() {
	status, near := r.Instance.Cluster.Status(), r.Tenant.Near().Stats()
	r.flag("grid_enabled", !status.Standalone)
	if status.Standalone {
		return
	}
	r.line("grid_state", map[bool]string{true: "ok", false: "fail"}[status.Healthy])
	r.count("grid_members", len(status.Members))
	r.count("grid_moving", status.Moving)
	for _, m := range status.Members {
		if m.Self {
			r.number("grid_member", int64(m.ID))
			r.count("grid_partitions_led", m.Leads)
		}
	}
	r.number("grid_kept_log_bytes", status.KeptLogBytes)
	r.number("near_cache_hits", near.Hits)
	r.number("near_cache_misses", near.Misses)
	r.number("near_cache_invalidations", near.Invalidations)
	r.number("near_cache_bytes", near.Bytes)
}
