package node

import (
	"fmt"
	"strings"

	"golang.org/x/net/netutil"

	"gridis/admin"
	"gridis/server"
	"gridis/session"
)

func (p *parts) listenAdmin() (port int, err error) {
	listeners, port, err := server.Listen(server.Endpoints{Hosts: strings.Fields(p.settings.AdminBind), Port: p.settings.AdminPort})
	if err != nil {
		return 0, fmt.Errorf("admin-port: %w", err)
	}
	each := max(adminConnections(descriptorLimit())/len(listeners), 1)
	for _, listener := range listeners {
		p.adminListeners = append(p.adminListeners, netutil.LimitListener(listener, each))
	}
	return port, nil
}

// serveAdmin answers on the admin port, if the settings ask for one. A port that they
// name is opened only now, so that until then a probe is refused instead of left waiting.
func (p *parts) serveAdmin(sessions *session.Registry) error {
	if p.settings.AdminPort == 0 {
		return nil
	}
	if p.adminListeners == nil {
		if _, err := p.listenAdmin(); err != nil {
			return err
		}
	}
	p.log.Info("serving health checks, metrics and the console", "url", "http://"+p.adminAddr())
	p.admin = admin.Serve(sessions, p.adminListeners, strings.Fields(p.settings.AdminHosts))
	return nil
}

func (p *parts) adminAddr() string {
	if p.adminListeners == nil {
		return ""
	}
	return p.adminListeners[0].Addr().String()
}
