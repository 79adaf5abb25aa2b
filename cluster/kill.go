package cluster

import (
	"sync"

	"gridis/session"
	"gridis/store/codec"
	"gridis/tenant"
)

// This file has CLIENT KILL close connections on the other members too.

// KillElsewhere implements instance.Member.
func (n *Node) KillElsewhere(t *tenant.Tenant, f tenant.ConnFilter) (killed int, err error) {
	var mu sync.Mutex
	request := codec.Record(nil).Int(int64(t.Number())).Text(f.User).Text(f.Kind).Int(f.AgeSeconds)
	err = n.tellOthers(func(member uint64) bool {
		reply := n.call(member, serviceKill, request, callTimeout)
		r := codec.Read(reply)
		mu.Lock()
		defer mu.Unlock()
		killed += int(r.Int())
		return reply != nil
	})
	return killed, err
}

func (n *Node) serveKill(request []byte) []byte {
	r, killed := codec.Read(request), int64(0)
	if t := n.engine.Tenants.Numbered(uint64(r.Int())); t != nil {
		f := tenant.ConnFilter{User: r.Text(), Kind: r.Text(), AgeSeconds: r.Int()}
		for _, s := range session.In(t) {
			if s.Matches(f) {
				s.Kill()
				killed++
			}
		}
	}
	return codec.Record(nil).Int(killed)
}
