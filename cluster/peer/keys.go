package peer

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"math/big"
	"slices"
)

// A keyring has the key pair of the cluster's secret, and then that of the previous secret if there is one.
type keyring []*tls.Certificate

// previousKey is the ALPN name by which a dialler asks for the server's last key, when it does not know the first.
const previousKey = "gridis-previous-secret"

func newKeyring(secret, previous string) (keys keyring, err error) {
	secrets := []string{secret}
	if previous != "" {
		secrets = append(secrets, previous)
	}
	for _, secret := range secrets {
		key, err := deriveKey(secret)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// deriveKey is slow on purpose, to slow down guessing the secret from the public key.
func deriveKey(secret string) (*tls.Certificate, error) {
	const rounds = 200_000
	seed, err := pbkdf2.Key(sha256.New, secret, []byte("gridis cluster"), rounds, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	return &tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: private}, err
}

// match finds our copy of the key that the peer has shown.
func (k keyring) match(state tls.ConnectionState) (*tls.Certificate, error) {
	for _, key := range k {
		if key.PrivateKey.(ed25519.PrivateKey).Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
			return key, nil
		}
	}
	return nil, ErrSecret
}

// clientConfig is for one connection, on which the dialler shows the same key as the server has.
func (k keyring) clientConfig(wantsPrevious bool) *tls.Config {
	var shared *tls.Certificate
	config := &tls.Config{
		MinVersion: tls.VersionTLS13,
		// There is no certificate authority: VerifyConnection checks that the peer's key is one of our own.
		InsecureSkipVerify: true, SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) (err error) {
			shared, err = k.match(state)
			return err
		},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return shared, nil },
	}
	if wantsPrevious {
		config.NextProtos = []string{previousKey}
	}
	return config
}

func (k keyring) serverConfig() *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if slices.Contains(hello.SupportedProtos, previousKey) {
				return k[len(k)-1], nil
			}
			return k[0], nil
		},
		VerifyConnection: func(state tls.ConnectionState) error {
			_, err := k.match(state)
			return err
		},
	}
}
