package node

import (
	"strings"
	"sync/atomic"

	"gridis/admin"
	"gridis/server"
)

// standby answers clients and probes for a member that is waiting, and so has nothing to serve them with.
type standby struct {
	reason      atomic.Pointer[string]
	stopClients func()
	admin       *admin.Server
}

// standBy has the ports answer with a reason, until serve.
func (p *parts) standBy(reason string) {
	if p.server != nil {
		return
	}
	if p.standby != nil {
		p.standby.reason.Store(&reason)
		return
	}
	s := new(standby)
	s.reason.Store(&reason)
	p.standby = s
	s.stopClients = server.Decline(lend(p.listeners), p.settings.MaxClients, func() string { return "CLUSTERDOWN " + *s.reason.Load() })
	if err := p.openAdmin(); err != nil {
		p.log.Warn("cannot open the admin port yet", "error", err)
	}
	s.admin = admin.Decline(lend(p.adminListeners), strings.Fields(p.settings.AdminHosts), p.log, func() string { return *s.reason.Load() })
}

func (p *parts) endStandby() {
	if p.standby != nil {
		p.standby.stopClients()
		p.standby.admin.Close()
		p.standby = nil
	}
}
