// Package trust reads the certificate authorities that Redis's settings name.
package trust

import (
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
)

// Authorities reads a file and a directory, either of which may be "". It gives nil if they have no certificate.
func Authorities(file, dir string) (*x509.CertPool, error) {
	pool, found := x509.NewCertPool(), false
	if file != "" {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-file: %w", err)
		}
		found = pool.AppendCertsFromPEM(pem)
	}
	if dir != "" {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
		}
		for _, entry := range entries {
			pem, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // not all are certificates, or even files
			found = pool.AppendCertsFromPEM(pem) || found
		}
	}
	if !found {
		return nil, nil
	}
	return pool, nil
}
