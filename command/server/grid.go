package server

import (
	"gridis/command"
	"gridis/store"
)

// dataFigures is the part of INFO that is kept with the data.
type dataFigures struct {
	Counts store.Counts
	Sizes  []store.Size // by database
}

// measure covers the locked shards.
func measure(c *command.Call) dataFigures {
	figures := dataFigures{Counts: c.Tx.Counts()}
	for db := range c.Engine.Settings().Databases {
		figures.Sizes = append(figures.Sizes, c.Tx.Size(db))
	}
	return figures
}

var measureLeaders = command.NewPart("info.data", func(c *command.Call, _ bool, shards store.Shards) (figures dataFigures, err error) {
	err = c.Locked(shards, func() error {
		figures = measure(c)
		return nil
	})
	return figures, err
})

// gatherData reports false if the figures are to be this member's own: INFO must answer even when the cluster cannot.
func (r *report) gatherData() bool {
	if !r.Coordinates() || r.Client.Direct || !r.Engine.Cluster.Status().Healthy {
		return false
	}
	parts, err := measureLeaders.Gather(r.Call, true, store.AllShards)
	if err != nil {
		return false
	}
	r.data = parts[0]
	for _, part := range parts[1:] {
		r.data.Counts.Add(part.Counts)
		for db := range min(len(part.Sizes), len(r.data.Sizes)) {
			r.data.Sizes[db].Add(part.Sizes[db])
		}
	}
	return true
}

func (r *report) grid() {
	cluster := r.Engine.Cluster
	if r.flag("grid_enabled", cluster != nil); cluster == nil {
		return
	}
	status, near := cluster.Status(), r.Tenant.Near().Stats()
	r.line("grid_state", map[bool]string{true: "ok", false: "fail"}[status.Healthy])
	r.count("grid_members", len(status.Members))
	r.count("grid_moving", status.Moving)
	for _, m := range status.Members {
		if m.Self {
			r.number("grid_member", int64(m.ID))
			r.count("grid_partitions_led", m.Leads)
		}
	}
	r.number("near_cache_hits", near.Hits)
	r.number("near_cache_misses", near.Misses)
	r.number("near_cache_invalidations", near.Invalidations)
	r.number("near_cache_bytes", near.Bytes)
}
