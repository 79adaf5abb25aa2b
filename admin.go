package main

import (
	"fmt"
	"log/slog"
	"strings"

	"golang.org/x/net/netutil"

	"gridis/admin"
	"gridis/server"
	"gridis/session"
)

// startAdmin opens the admin port, if the settings ask for one. Call stop before the engine is closed.
func startAdmin(sessions *session.Registry) (stop func(), err error) {
	s := sessions.Engine.Settings()
	if s.AdminPort == 0 {
		return func() {}, nil
	}
	listeners, _, err := server.Listen(server.Endpoints{Hosts: strings.Fields(s.AdminBind), Port: s.AdminPort})
	if err != nil {
		return nil, fmt.Errorf("admin-port: %w", err)
	}
	for i, listener := range listeners {
		listeners[i] = netutil.LimitListener(listener, max(adminConnections(descriptorLimit())/len(listeners), 1))
	}
	slog.Info("serving health checks, metrics and the console", "url", "http://"+listeners[0].Addr().String())
	return admin.Serve(sessions, listeners, strings.Fields(s.AdminHosts)).Close, nil
}
