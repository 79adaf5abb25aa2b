package server

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Listen binds one port, or with 0 a free one, on hosts as Redis's bind has
// them: * and ::* are all addresses, and a leading - makes one optional.
func Listen(hosts []string, port int) (listeners []net.Listener, err error) {
	for _, host := range hosts {
		host, optional := strings.CutPrefix(host, "-")
		listener, err := listen(host, port)
		if err != nil && optional {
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
