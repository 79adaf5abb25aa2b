package server

import (
	"crypto/tls"
	"net"
	"time"
)

// closeIdle enforces the timeout setting.
func (s *Server) closeIdle() {
	ticker := time.NewTicker(500 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.sessions.CloseIdle()
		case <-s.quit:
			return
		}
	}
}

// keepAlive has the system probe a silent peer, so that a connection whose other end has vanished does not hold its memory for ever.
func keepAlive(conn net.Conn, idle time.Duration) {
	const probes = 3
	if secure, isTLS := conn.(*tls.Conn); isTLS {
		conn = secure.NetConn()
	}
	if tcp, isTCP := conn.(*net.TCPConn); isTCP {
		// It fails only for a connection that is already broken, which the first read will show.
		_ = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: idle > 0, Idle: idle, Interval: max(idle/probes, time.Second), Count: probes})
	}
}
