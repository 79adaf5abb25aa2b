package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"

	"gridis/conf"
	"gridis/internal/trust"
)

// Endpoint is a server, and how to log in to it.
type Endpoint struct {
	Address        string
	User, Password string
	TLS            bool
}

// ParseURL reads redis://[[user:]password@]host[:port], or rediss:// for TLS. No error repeats the text, which may have a password.
func ParseURL(text string) (e Endpoint, err error) {
	const maxBytes = 4 << 10
	u, err := url.Parse(text)
	switch {
	case err != nil || len(text) > maxBytes || !slices.Contains([]string{"redis", "rediss", "valkey", "valkeys"}, u.Scheme) || u.Hostname() == "":
		return e, errors.New("a server's URL is redis://[[user:]password@]host[:port], or rediss:// for TLS")
	case u.Path != "" && u.Path != "/" && u.Path != "/0" || u.RawQuery != "" || u.Fragment != "":
		return e, errors.New("a server's URL has nothing after the port, since every database is copied")
	}
	e.TLS = u.Scheme == "rediss" || u.Scheme == "valkeys"
	if password, given := u.User.Password(); given {
		e.User, e.Password = u.User.Username(), password
	} else {
		e.Password = u.User.Username() // as redis-cli has it
	}
	e.Address, err = conf.ParseSource(u.Hostname(), cmp.Or(u.Port(), "6379"))
	return e, err
}

// Files is what a client of TLS needs. All may be "".
type Files struct {
	// CAFile and CADir take the place of the system's authorities.
	CAFile, CADir     string
	CertFile, KeyFile string
	// Alias is another name that the server's certificate may have, beside that of its address.
	Alias string
}

func (f Files) config(address string) (*tls.Config, error) {
	authorities, err := trust.Authorities(f.CAFile, f.CADir)
	if err != nil {
		return nil, err
	}
	if authorities == nil && f.CAFile+f.CADir != "" {
		return nil, errors.New("the authorities that are given have no certificate in PEM")
	}
	host, _, _ := net.SplitHostPort(address)
	config := &tls.Config{
		ServerName: host, MinVersion: tls.VersionTLS12,
		InsecureSkipVerify: true, // VerifyConnection does it instead
		VerifyConnection:   func(s tls.ConnectionState) error { return f.verify(s.PeerCertificates, authorities, host) },
	}
	if f.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.CertFile, f.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the client's certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

// verify also accepts a certificate that names no host, if a private authority has signed it. Redis checks no name, so many of its servers have such.
func (f Files) verify(chain []*x509.Certificate, authorities *x509.CertPool, host string) error {
	leaf, options := chain[0], x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := leaf.Verify(options); err != nil {
		return err
	}
	if authorities != nil && len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 || f.Alias != "" && leaf.VerifyHostname(f.Alias) == nil {
		return nil
	}
	return leaf.VerifyHostname(host)
}
