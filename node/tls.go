package node

import (
	"crypto/tls"

	"gridis/conf"
	"gridis/server"
)

// clientTLS is that of tls-port.
func clientTLS(s *conf.Settings) server.TLS {
	return server.TLS{
		CertFile: s.TLSCertFile, KeyFile: s.TLSKeyFile, CAFile: s.TLSCAFile, CADir: s.TLSCADir,
		AuthClients: s.TLSAuthClients, Protocols: s.TLSProtocols,
	}
}

// adminTLS asks for no client certificate, which an orchestrator's probes do not have.
func adminTLS(s *conf.Settings) server.TLS {
	return server.TLS{CertFile: s.TLSCertFile, KeyFile: s.TLSKeyFile, AuthClients: "no", Protocols: s.TLSProtocols}
}

// checkTLS refuses settings that a port in use could not load.
func checkTLS(s *conf.Settings) error {
	switch {
	case s.TLSPort != 0:
		return clientTLS(s).Check()
	case s.AdminTLS:
		return adminTLS(s).Check()
	}
	return nil
}

// tlsConfig returns a listener's configuration, which follows the settings once there is an engine to change them.
func (p *parts) tlsConfig(choose func(*conf.Settings) server.TLS) (*tls.Config, error) {
	certificates, err := server.LoadCertificates(func() server.TLS { return choose(p.Settings()) }, p.log)
	if err != nil {
		return nil, err
	}
	return certificates.Config(), nil
}
