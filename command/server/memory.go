package server

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"gridis/command"
	"gridis/session"
	"gridis/store/alloc"
	"gridis/tenant"
)

func (r *report) memory() {
	usage := r.Tx.Usage()
	used := usage.Used + r.Tenant.OverheadBytes()
	r.size("used_memory", used)
	r.size("used_memory_peak", r.Tenant.PeakMemory(used))
	r.number("used_memory_overhead", r.Tenant.OverheadBytes())
	r.number("used_memory_dataset", usage.Used)
	r.number("allocator_allocated", usage.Used)
	r.number("allocator_active", usage.Held)
	r.line("allocator_frag_ratio", fmt.Sprintf("%.2f", fragmentation(usage)))
	r.number("allocator_frag_bytes", usage.Held-usage.Used)
	if resident, known := residentBytes(); known && r.Tenant.IsDefault() {
		r.size("used_memory_rss", resident)
	}
	if r.Tenant.IsDefault() {
		r.size("used_memory_all_tenants", r.Instance.Tenants.UsedMemory())
	}
	r.code()
	r.breakdown()
	r.size("maxmemory", cmp.Or(r.Tenant.Profile().MaxMemory, int64(r.Instance.SettingsOf(r.Tenant).DataBytes())))
	r.line("maxmemory_policy", r.Tenant.Store.Policy().String())
	r.line("mem_fragmentation_ratio", fmt.Sprintf("%.2f", fragmentation(usage)))
	r.number("mem_fragmentation_bytes", usage.Held-usage.Used)
	r.flag("active_defrag_running", r.Tenant.Store.Fragmented() != 0)
	r.line("mem_allocator", "gridis")
}

// breakdown says where the tenant's bytes are, other than in its keys and its code.
func (r *report) breakdown() {
	t := r.Tenant
	for _, size := range t.Overhead().Sizes() {
		r.number(size.Name, size.Bytes)
	}
	clients := t.ClientBytes()
	replicas, backlog := r.replicaBytes(), t.Backlog.Current().Bytes()
	r.number("mem_replication_backlog", backlog)
	r.number("mem_total_replication_buffers", backlog)
	r.number("mem_clients_slaves", replicas)
	all := clients[tenant.Input] + clients[tenant.Output] + clients[tenant.Listening] + clients[tenant.Working]
	r.number("mem_clients_normal", max(all-replicas-backlog, 0)) // they are not read at one moment
	r.number("mem_clients_input", clients[tenant.Input])
	r.number("mem_clients_output", clients[tenant.Output])
	r.number("mem_clients_listening", clients[tenant.Listening])
	r.number("mem_clients_working", clients[tenant.Working])
}

func (r *report) replicaBytes() (bytes int64) {
	for _, s := range session.Peers(r.Call) {
		if s.Profile().Replica {
			bytes += s.Buffers.Of(tenant.Input) + s.Buffers.Of(tenant.Output)
		}
	}
	return bytes
}

func fragmentation(usage alloc.Usage) float64 { return float64(usage.Held+1) / float64(usage.Used+1) }

func memoryUsage(c *command.Call) error {
	o := command.ReadOptions(c.Args[1:])
	for o.More() {
		if !o.Accept("SAMPLES") || o.Int() < 0 {
			o.Fail(command.ErrSyntax)
		}
	}
	if e := c.Tx.Find(c.Args[0]); e.Exists() {
		c.Reply.Int64(e.MemoryUsage())
	} else {
		c.Reply.Null()
	}
	return o.Err()
}

func memoryStats(c *command.Call) error {
	usage, keys := c.Tx.Usage(), 0
	for db := range c.Instance.Settings().Databases {
		keys += c.Tx.Size(db).Keys
	}
	c.Reply.Map(8)
	c.Reply.Field("total.allocated").Int64(usage.Used + c.Tenant.OverheadBytes())
	c.Reply.Field("overhead.total").Int64(c.Tenant.OverheadBytes())
	c.Reply.Field("keys.count").Int(keys)
	c.Reply.Field("keys.bytes-per-key").Int64(usage.Used / int64(max(keys, 1)))
	c.Reply.Field("dataset.bytes").Int64(usage.Used)
	c.Reply.Field("allocator.active").Int64(usage.Held)
	c.Reply.Field("fragmentation").Double(fragmentation(usage))
	c.Reply.Field("fragmentation.bytes").Int64(usage.Held - usage.Used)
	return nil
}

func explainMemory(c *command.Call) error {
	usage := c.Tx.Usage()
	c.Reply.Verbatim("txt", fmt.Sprintf("The keys use %s, in slabs that total %s. Sparse slabs are compacted in the background.\n",
		humanSize(usage.Used), humanSize(usage.Held)))
	return nil
}

func purgeMemory(c *command.Call) error {
	go func() {
		alloc.Trim()
		debug.FreeOSMemory()
	}()
	c.Reply.OK()
	return nil
}
