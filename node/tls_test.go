package node_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"gridis/node"
)

// writePair writes a certificate for 127.0.0.1 that is known by its serial number, and has roots trust it.
func writePair(t *testing.T, roots *x509.CertPool, serial int64, certFile, keyFile string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	roots.AppendCertsFromPEM(text)
	for path, text := range map[string][]byte{certFile: text, keyFile: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})} {
		if err := os.Rename(writeFile(t, path+".new", string(text)), path); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCertificatesAreRenewedWithNoRestart(t *testing.T) {
	for name, options := range map[string]node.Options{"alone": {Settings: settings{}}, "member": member(t, "cluster-init", "yes")} {
		t.Run(name, func(t *testing.T) {
			dir, roots := t.TempDir(), x509.NewCertPool()
			file := func(name string) string { return filepath.Join(dir, name) }
			writePair(t, roots, 1, file("a.crt"), file("a.key"))
			options.Admin = true
			maps.Copy(options.Settings, settings{
				"port": freePort(t), "tls-port": freePort(t), "cluster-port": freePort(t),
				"tls-cert-file": file("a.crt"), "tls-key-file": file("a.key"), "tls-auth-clients": "no", "admin-tls": "yes",
			})
			r := start(t, options)
			expectSerial := func(want int64) {
				t.Helper()
				for _, address := range []string{r.Addrs()[1].String(), r.AdminAddr()} {
					conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots})
					if err != nil {
						t.Fatal(err)
					}
					got := conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64()
					if err := conn.Close(); got != want {
						t.Fatalf("%s has certificate %d; want %d; %v", address, got, want, err)
					}
				}
			}
			expectSerial(1)
			writePair(t, roots, 2, file("a.crt"), file("a.key"))
			expectSerial(2)
			writePair(t, roots, 3, file("a.crt"), file("b.key"))
			expectSerial(2)
			if !r.log.has("the old ones stay in force") {
				t.Error("a bad pair was not logged")
			}

			writePair(t, roots, 4, file("c.crt"), file("c.key"))
			if got := r.do("CONFIG", "SET", "tls-cert-file", file("c.crt")); !strings.Contains(got, "private key does not match") {
				t.Errorf("a bad pair gave %q", got)
			}
			expectSerial(2)
			r.expect("OK", "CONFIG", "SET", "tls-cert-file", file("c.crt"), "tls-key-file", file("c.key"))
			expectSerial(4)

			r.expect("OK", "CONFIG", "SET", "tls-auth-clients", "yes", "tls-ca-cert-file", file("c.crt"))
			stranger := redis.NewClient(&redis.Options{Addr: r.Addrs()[1].String(), TLSConfig: &tls.Config{RootCAs: roots}, MaxRetries: -1})
			defer stranger.Close()
			if stranger.Ping(t.Context()).Err() == nil {
				t.Error("a client with no certificate was served")
			}
			prober := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
			response, err := prober.Get("https://" + r.AdminAddr() + "/readyz")
			if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
				t.Errorf("/readyz gave %v, %v", response, err)
			}

			if options.Dir != "" { // a member stores its settings, and restores them one by one
				r.expect("OK", "CONFIG", "SET", "tls-auth-clients", "no")
				r.mustClose()
				writePair(t, roots, 5, file("a.crt"), file("a.key"))
				r = start(t, options)
				expectSerial(4)
			}
		})
	}
}

func freePort(t *testing.T) string {
	listener := occupy(t)
	defer listener.Close()
	return portOf(listener)
}
