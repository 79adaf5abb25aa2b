package node

import (
	"cmp"
	"strings"
	"sync/atomic"

	"gridis/admin"
	"gridis/server"
)

// standby answers clients and probes for a member that is waiting, and so has nothing to serve them with.
type standby struct {
	reason      atomic.Pointer[string]
	stopClients func() // is nil while clients are left to wait
	admin       *admin.Server
}

// standBy has the ports answer with a reason, until serve. With none, the member is about to serve, and the
// others may count it as alive already. So clients are then left to wait, as they are at any start.
func (p *parts) standBy(reason string) {
	if p.server != nil || p.standby == nil && reason == "" {
		return
	}
	s := cmp.Or(p.standby, new(standby))
	p.standby = s
	s.reason.Store(new(cmp.Or(reason, "this member is starting")))
	if reason == "" {
		s.stopDeclining()
	} else if s.stopClients == nil {
		s.stopClients = server.Decline(lend(p.listeners), p.settings.MaxClients, func() string { return "CLUSTERDOWN " + *s.reason.Load() })
	}
	if s.admin == nil {
		if err := p.openAdmin(); err != nil {
			p.log.Warn("cannot open the admin port yet", "error", err)
		}
		s.admin = admin.Decline(lend(p.adminListeners), strings.Fields(p.settings.AdminHosts), p.log, func() string { return *s.reason.Load() })
	}
}

func (s *standby) stopDeclining() {
	if s.stopClients != nil {
		s.stopClients()
		s.stopClients = nil
	}
}

func (p *parts) endStandby() {
	if p.standby != nil {
		p.standby.stopDeclining()
		p.standby.admin.Close()
		p.standby = nil
	}
}
