package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"syscall"
)

// listenUnix takes the place of a socket that a crash has left behind, but of nothing else.
func listenUnix(path string, mode fs.FileMode) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if conn, err := net.Dial("unix", path); err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // or else Listen says why not
		}
	}
	listener, err := net.Listen("unix", path)
	if err != nil || mode == 0 {
		return listener, err
	}
	if err := os.Chmod(path, mode); err != nil {
		_ = listener.Close()
		return nil, fmt.Errorf("unixsocketperm: %w", err)
	}
	return listener, nil
}

// addresses gives both ends of a Unix socket the name that Redis does, since the peer has none.
func addresses(conn net.Conn) (local, remote net.Addr) {
	if own, isUnix := conn.LocalAddr().(*net.UnixAddr); isUnix {
		named := &net.UnixAddr{Net: own.Net, Name: own.Name + ":0"}
		return named, named
	}
	return conn.LocalAddr(), conn.RemoteAddr()
}
