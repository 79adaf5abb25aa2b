package server

import (
	"crypto/tls"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Certificates is a port's TLS configuration. Each handshake looks whether its settings or
// its files have changed, and loads them if so. Until they load, the last that did stay in force.
type Certificates struct {
	settings func() TLS
	logger   *slog.Logger

	mu     sync.Mutex
	config *tls.Config
	tried  TLS
	files  []fs.FileInfo // as they were just before the last try
	// failure is that of the last try. It is repeated now and then, since its cause may not be in the files.
	failure  string
	failedAt time.Time
}

// LoadCertificates fails unless the settings can be used now. Any goroutine may call settings.
func LoadCertificates(settings func() TLS, logger *slog.Logger) (*Certificates, error) {
	c := &Certificates{settings: settings, logger: logger, tried: settings()}
	c.files = c.tried.statFiles()
	var err error
	c.config, err = c.tried.config()
	return c, err
}

// Config is for a listener.
func (c *Certificates) Config() *tls.Config {
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.current(), nil }}
}

func (c *Certificates) current() *tls.Config {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.settings()
	files := t.statFiles()
	if t == c.tried && slices.EqualFunc(files, c.files, isUnchanged) && (c.failure == "" || time.Since(c.failedAt) < time.Second) {
		return c.config
	}
	c.tried, c.files = t, files
	config, err := t.config()
	if err == nil {
		c.config, c.failure = config, ""
		c.logger.Info("the TLS certificates have been reloaded", "file", t.CertFile)
		return config
	}
	if err.Error() != c.failure {
		c.logger.Warn("cannot reload the TLS certificates, so the old ones stay in force", "error", err)
	}
	c.failure, c.failedAt = err.Error(), time.Now()
	return c.config
}

// statFiles follows symbolic links, which is how Kubernetes and certbot swap files. A file that is missing gives nil.
func (t TLS) statFiles() (files []fs.FileInfo) {
	paths := []string{t.CertFile, t.KeyFile, t.CAFile}
	entries, _ := os.ReadDir(t.CADir) // config reports the error
	for _, entry := range entries {
		paths = append(paths, filepath.Join(t.CADir, entry.Name()))
	}
	for _, path := range paths {
		info, _ := os.Stat(path)
		files = append(files, info)
	}
	return files
}

func isUnchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
