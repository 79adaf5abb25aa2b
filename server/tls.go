package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"gridis/internal/trust"
)

// TLS is the files and choices for TLS, as Redis's settings have them.
type TLS struct {
	CertFile, KeyFile string
	CAFile, CADir     string
	AuthClients       string // yes, no or optional
	Protocols         string
}

var (
	tlsVersions = map[string]uint16{"tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	clientAuths = map[string]tls.ClientAuthType{"yes": tls.RequireAndVerifyClientCert, "optional": tls.VerifyClientCertIfGiven, "no": tls.NoClientCert}
)

// Check reports what is wrong with the choices, or with the files as they are now.
func (t TLS) Check() error {
	_, err := t.config()
	return err
}

func (t TLS) config() (*tls.Config, error) {
	if t.CertFile == "" || t.KeyFile == "" {
		return nil, errors.New("tls-port and admin-tls need tls-cert-file and tls-key-file")
	}
	certificate, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("tls-cert-file and tls-key-file: %w", err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: clientAuths[t.AuthClients], MinVersion: tls.VersionTLS12}
	var versions []uint16
	for name := range strings.FieldsSeq(t.Protocols) {
		version, known := tlsVersions[strings.ToLower(name)]
		if !known {
			return nil, fmt.Errorf("tls-protocols may name TLSv1.2 and TLSv1.3, but not %q", name)
		}
		versions = append(versions, version)
	}
	if versions != nil {
		config.MinVersion, config.MaxVersion = slices.Min(versions), slices.Max(versions)
	}
	if config.ClientAuth != tls.NoClientCert {
		config.ClientCAs, err = t.authorities()
	}
	return config, err
}

// authorities is never nil without an error, which would trust every authority that the system does.
func (t TLS) authorities() (*x509.CertPool, error) {
	pool, err := trust.Authorities(t.CAFile, t.CADir)
	if err == nil && pool == nil {
		return nil, errors.New("to check clients' certificates, give an authority in tls-ca-cert-file or tls-ca-cert-dir; or set tls-auth-clients no")
	}
	return pool, err
}

// handshake closes the connection if it fails, or if the peer drags it out.
func handshake(conn *tls.Conn, logger *slog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if err := conn.HandshakeContext(ctx); err != nil {
		logger.Debug("a TLS handshake failed", "peer", conn.RemoteAddr(), "error", err)
		_ = conn.NetConn().Close()
	}
}
