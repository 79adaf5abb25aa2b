package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
)

// Network is the settings for connections, beyond the plain port.
type Network struct {
	MaxClients       int
	IdleSeconds      int
	KeepAliveSeconds int
	QueryBufferBytes int
	clientCap        int // what MaxClients may be raised to, or 0 for anything

	UnixSocket     string
	UnixSocketMode fs.FileMode

	TLSPort                 int
	TLSCertFile, TLSKeyFile string
	TLSCAFile, TLSCADir     string
	TLSAuthClients          string
	TLSProtocols            string
}

func (n *Network) settings() []Setting {
	return []Setting{
		{Name: "maxclients", Scope: Quota, Default: "10000", Value: clientLimit{n},
			Help: "most connections, over all tenants; lowered at the start to fit the limit on open files"},
		{Name: "timeout", Default: "0", Value: integer{&n.IdleSeconds, 0, 1<<31 - 1},
			Help: "seconds after which an idle connection is closed; 0 is never"},
		{Name: "tcp-keepalive", Default: "300", Value: integer{&n.KeepAliveSeconds, 0, 32767},
			Help: "seconds of silence after which a new connection's peer is probed, and after as long again given up; 0 is never"},
		{Name: "client-query-buffer-limit", Default: "1025mb", Value: size{&n.QueryBufferBytes, 1 << 20, unbounded},
			Help: "the largest request, and the most that one MULTI may queue"},
		{Name: "unixsocket", Scope: Startup, Path: true, Value: text{&n.UnixSocket},
			Help: "the path of a Unix socket to listen on"},
		{Name: "unixsocketperm", Scope: Startup, Default: "0", Value: octal{&n.UnixSocketMode},
			Help: "its permissions, in octal; 0 leaves them to the umask"},
		{Name: "tls-port", Scope: Startup, Default: "0", Value: integer{&n.TLSPort, 0, 65535},
			Help: "the port for TLS; 0 is none"},
		{Name: "tls-cert-file", Path: true, Value: text{&n.TLSCertFile},
			Help: "the server's certificate chain, in PEM"},
		{Name: "tls-key-file", Path: true, Value: text{&n.TLSKeyFile},
			Help: "its private key, in PEM and not encrypted"},
		{Name: "tls-ca-cert-file", Path: true, Value: text{&n.TLSCAFile},
			Help: "the authorities that sign clients' certificates, in PEM"},
		{Name: "tls-ca-cert-dir", Path: true, Value: text{&n.TLSCADir},
			Help: "a directory of more such files"},
		{Name: "tls-auth-clients", Default: "yes", Value: oneOf{&n.TLSAuthClients, "no yes optional"},
			Help: "whether a client needs a certificate: yes, no, or optional to check one that is given"},
		{Name: "tls-protocols", List: true, Value: text{&n.TLSProtocols},
			Help: `the versions allowed, of TLSv1.2 and TLSv1.3; "" is both`},
	}
}

// CapClients lowers maxclients to what the system allows, and keeps it from being set any higher.
func (n *Network) CapClients(most int) { n.MaxClients, n.clientCap = min(n.MaxClients, most), most }

type clientLimit struct{ network *Network }

func (v clientLimit) String() string { return strconv.Itoa(v.network.MaxClients) }

func (v clientLimit) Set(s string) error {
	var clients int
	if err := (integer{&clients, 1, unbounded}).Set(s); err != nil {
		return err
	}
	if most := v.network.clientCap; most != 0 && clients > most {
		return fmt.Errorf("The operating system is not able to handle the specified number of clients, try with %d", most) //nolint:staticcheck // Redis's words
	}
	v.network.MaxClients = clients
	return nil
}

type octal struct{ target *fs.FileMode }

func (v octal) String() string { return strconv.FormatUint(uint64(*v.target), 8) }

func (v octal) Set(s string) error {
	mode, err := strconv.ParseUint(s, 8, 9)
	if err != nil {
		return errors.New("argument must be an octal number between 0 and 777 inclusive")
	}
	*v.target = fs.FileMode(mode)
	return nil
}
