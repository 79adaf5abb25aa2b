package tenant

import (
	"cmp"
	"sync/atomic"

	"gridis/internal/share"
)

// Limits is what all tenants share, besides the memory for their data. Each is guaranteed a part: see package share.
type Limits struct {
	Connections int64
	ScriptBytes int64
	// ClientBytes bounds the Buffers. With 0 the bound follows from maxmemory, and a tenant's clients may
	// also use the room that its data leaves.
	ClientBytes int64
}

type shared struct {
	connections, scripts, clients share.Pool
	clientBytes                   atomic.Int64 // as in Limits
}

// SetLimits applies to what is taken from now on. It follows any SetMaxMemory.
func (r *Registry) SetLimits(l Limits) {
	r.shared.connections.Resize(l.Connections)
	r.shared.scripts.Resize(l.ScriptBytes)
	r.shared.clientBytes.Store(l.ClientBytes)
	r.shared.clients.Resize(cmp.Or(l.ClientBytes, clientAllowance(r.pool.maxMemory)))
}

// clientAllowance is what clients may hold beside so much data, or 0 for no limit.
func clientAllowance(maxMemory int64) int64 {
	if maxMemory == 0 {
		return 0
	}
	return maxMemory/8 + 16<<20
}

func (t *Tenant) joinPools(s *shared) {
	t.clients.shared = s
	t.conns.share.Join(&s.connections)
	t.scripts.share.Join(&s.scripts)
	t.clients.share.Join(&s.clients)
}

func (t *Tenant) leavePools() {
	t.conns.share.Join(nil)
	t.scripts.share.Join(nil)
	t.clients.share.Join(nil)
}
