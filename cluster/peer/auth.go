// Package peer is the connections between members: authenticated, encrypted, and shared by many streams.
package peer

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// Version is the version of the protocol between members. Members with different versions refuse each other.
const Version = 2

// Purpose is what a connection is for.
type Purpose string

// The purposes. Control and Clients are Links, kept apart so that a large reply delays no heartbeat.
const (
	Control  Purpose = "control"
	Clients  Purpose = "clients"
	Snapshot Purpose = "snapshot"
	Gossip   Purpose = "gossip"
	Join     Purpose = "join"
	Probe    Purpose = "probe"
)

// Hello opens a connection.
type Hello struct {
	Version int
	Purpose Purpose
	Cluster string // "" from a node that has yet to join
	From    uint64
	To      uint64 // 0 for whoever is there
	Address string // where From can be dialled
}

// Refusal is a peer's reason for rejecting a connection. Trying again will not help.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const versionAdvice = ": to upgrade a cluster, stop all its members, and then start them with the new version"

func versionRefusal(its, ours int) Refusal {
	return Refusal(fmt.Sprintf("its version of the cluster's protocol is %d, and ours %d%s", its, ours, versionAdvice))
}

// withUpgradeAdvice adds versionAdvice to a version refusal from a member of version 1, which sends none.
func (r Refusal) withUpgradeAdvice() Refusal {
	if full := versionRefusal(1, Version); r+versionAdvice == full {
		return full
	}
	return r
}

// ErrSecret says that the other end does not have our secret.
const ErrSecret Refusal = "it has a different cluster secret"

// Authenticator makes and accepts connections with peers that know the cluster secret. All members derive one key pair
// from it, and each end of a TLS connection proves that it holds the private key.
type Authenticator struct {
	keys keyring // nil for plaintext
	dial Dialer
}

// Dialer is net.Dialer's DialContext.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// NewAuthenticator takes the secret, and a previous one or "". Two members can talk if they have either in common.
func NewAuthenticator(secret, previous string, dial Dialer) (*Authenticator, error) {
	keys, err := newKeyring(secret, previous)
	return &Authenticator{keys, dial}, err
}

// NewPlaintext returns an Authenticator that trusts every peer and encrypts nothing, for a simulated network.
func NewPlaintext(dial Dialer) *Authenticator { return &Authenticator{dial: dial} }

const handshakeTimeout = 3 * time.Second

// Dial connects to a peer, and says hello.
func (a *Authenticator) Dial(ctx context.Context, address string, hello Hello) (*Conn, error) {
	conn, err := a.dialOnce(ctx, address, hello, false)
	if errors.Is(err, ErrSecret) {
		return a.dialOnce(ctx, address, hello, true)
	}
	return conn, err
}

func (a *Authenticator) dialOnce(ctx context.Context, address string, hello Hello, wantsPrevious bool) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	raw, err := a.dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn, refusal := &Conn{raw, handshakeTimeout}, Refusal("")
	if a.keys != nil {
		config := a.keys.clientConfig(wantsPrevious)
		config.ServerName = fmt.Sprintf("member-%d", hello.From) // tells proxies and captures who is calling
		secure := tls.Client(raw, config)
		conn.Conn, err = secure, secure.HandshakeContext(ctx)
	}
	hello.Version = Version
	if err == nil {
		err = WriteJSON(conn, hello)
	}
	if err == nil {
		err = ReadJSON(conn, &refusal)
	}
	if err == nil && refusal != "" {
		err = refusal.withUpgradeAdvice()
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// Admit is the other end of Dial. It closes a connection that it does not admit. The caller
// is told check's error only if that is a Refusal.
func (a *Authenticator) Admit(raw net.Conn, check func(Hello) error) (*Conn, Hello, error) {
	conn, hello := &Conn{raw, handshakeTimeout}, Hello{}
	if a.keys != nil {
		conn.Conn = tls.Server(raw, a.keys.serverConfig())
	}
	_ = raw.SetDeadline(time.Now().Add(handshakeTimeout)) // for both directions of the handshake
	err := ReadJSON(conn, &hello)
	if err == nil {
		err = versionRefusal(Version, hello.Version)
		if hello.Version == Version {
			err = check(hello)
		}
		if refusal, refused := errors.AsType[Refusal](err); refused || err == nil {
			err = cmp.Or(err, WriteJSON(conn, refusal))
		}
	}
	if err != nil {
		_ = conn.Close() // err is the more useful error
		return nil, hello, err
	}
	return conn, hello, nil
}

// WriteJSON writes one value as JSON, after its length.
func WriteJSON[T any](w io.Writer, value T) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(text))), text...))
	}
	return err
}

// ReadJSON reads what WriteJSON wrote, and nothing after it.
func ReadJSON[T any](r io.Reader, value *T) error {
	var length uint32
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(r, int64(length)))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

// Conn is a connection that fails once it has made no progress for IdleTimeout. If that is 0,
// it has the usual deadlines.
type Conn struct {
	net.Conn
	IdleTimeout time.Duration
}

func (c *Conn) Read(p []byte) (int, error) {
	if c.IdleTimeout > 0 {
		_ = c.SetReadDeadline(time.Now().Add(c.IdleTimeout)) // if this fails, so does Read
	}
	return c.Conn.Read(p)
}

func (c *Conn) Write(p []byte) (written int, err error) {
	const step = 1 << 20
	for written < len(p) && err == nil {
		if c.IdleTimeout > 0 {
			_ = c.SetWriteDeadline(time.Now().Add(c.IdleTimeout)) // if this fails, so does Write
		}
		var n int
		n, err = c.Conn.Write(p[written:min(written+step, len(p))])
		written += n
	}
	return written, err
}

// Close closes the socket without TLS's closing alert, whose write could block.
func (c *Conn) Close() error {
	if secure, isTLS := c.Conn.(*tls.Conn); isTLS {
		return secure.NetConn().Close()
	}
	return c.Conn.Close()
}
