package node

import (
	"crypto/tls"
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
		listener = netutil.LimitListener(listener, each)
		if p.adminTLS != nil {
			listener = tls.NewListener(listener, p.adminTLS)
		}
		p.adminListeners = append(p.adminListeners, listener)
	}
	return port, nil
}

// openAdmin opens the port that the settings name, unless it is open. That comes only just
// before it is served, so that until then a probe is refused instead of left waiting.
func (p *parts) openAdmin() (err error) {
	if p.settings.AdminPort != 0 && p.adminListeners == nil {
		_, err = p.listenAdmin()
	}
	return err
}

// serveAdmin answers on the admin port, if the settings ask for one.
func (p *parts) serveAdmin(sessions *session.Registry) error {
	if err := p.openAdmin(); err != nil || p.adminListeners == nil {
		return err
	}
	scheme := "http://"
	if p.adminTLS != nil {
		scheme = "https://"
	}
	p.log.Info("serving health checks, metrics and the console", "url", scheme+p.adminAddr())
	p.admin = admin.Serve(sessions, p.adminListeners, strings.Fields(p.settings.AdminHosts))
	return nil
}

func (p *parts) adminAddr() string {
	if p.adminListeners == nil {
		return ""
	}
	return p.adminListeners[0].Addr().String()
}
