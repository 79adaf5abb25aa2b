package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Endpoints is where to listen.
type Endpoints struct {
	// Hosts are as Redis's bind has them: * and ::* are all addresses, and a leading - makes one optional.
	Hosts []string
	// Port is for plain TCP. 0 is none if there is another way in, and otherwise any that is free.
	Port           int
	TLSPort        int
	TLS            *tls.Config // for TLSPort
	UnixSocket     string
	UnixSocketMode fs.FileMode
}

// Listen opens every endpoint, plain TCP first, or none. It also returns the plain port, or 0.
func Listen(e Endpoints) (listeners []net.Listener, port int, err error) {
	if e.Port != 0 || e.TLSPort == 0 && e.UnixSocket == "" {
		if listeners, err = listenOnHosts(e.Hosts, e.Port); err != nil {
			return nil, 0, err
		}
		port = listeners[0].Addr().(*net.TCPAddr).Port
	}
	if e.TLSPort != 0 {
		secure, err := listenTLS(e.Hosts, e.TLSPort, e.TLS)
		if err != nil {
			closeAll(listeners)
			return nil, 0, err
		}
		listeners = append(listeners, secure...)
	}
	if e.UnixSocket != "" {
		socket, err := listenUnix(e.UnixSocket, e.UnixSocketMode)
		if err != nil {
			closeAll(listeners)
			return nil, 0, err
		}
		listeners = append(listeners, socket)
	}
	return listeners, port, nil
}

func listenTLS(hosts []string, port int, config *tls.Config) ([]net.Listener, error) {
	listeners, err := listenOnHosts(hosts, port)
	for i, plain := range listeners {
		listeners[i] = tls.NewListener(plain, config)
	}
	return listeners, err
}

func listenOnHosts(hosts []string, port int) (listeners []net.Listener, err error) {
	for _, host := range hosts {
		host, optional := strings.CutPrefix(host, "-")
		listener, err := listen(host, port)
		if optional && isAbsent(err) {
			continue
		}
		if err != nil {
			closeAll(listeners)
			return nil, err
		}
		listeners, port = append(listeners, listener), listener.Addr().(*net.TCPAddr).Port
	}
	if len(listeners) == 0 {
		return nil, fmt.Errorf("no address to listen on among %q", hosts)
	}
	return listeners, nil
}

// isAbsent reports whether the machine lacks an address, which is all that excuses an optional one.
// If it is merely in use, its clients would reach another server.
func isAbsent(err error) bool {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	_, otherFamily := errors.AsType[*net.AddrError](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	absent := []syscall.Errno{syscall.EADDRNOTAVAIL, syscall.EAFNOSUPPORT, syscall.EPROTONOSUPPORT, syscall.ENODEV}
	return isDNS && dns.IsNotFound || otherFamily || slices.Contains(absent, errno)
}

func listen(host string, port int) (net.Listener, error) {
	// Naming the family keeps the two wildcards from claiming each other's addresses.
	network := "tcp4"
	if strings.Contains(host, ":") {
		network = "tcp6"
	}
	if host == "*" || host == "::*" {
		host = ""
	}
	return net.Listen(network, net.JoinHostPort(host, strconv.Itoa(port)))
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		_ = listener.Close()
	}
}
