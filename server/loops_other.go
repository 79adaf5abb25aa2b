//go:build !linux

package server

import "net"

type loops struct{}

func startLoops(int, func()) (*loops, error) { return new(loops), nil }

func (*loops) link(conn net.Conn) (link, error) { return newStream(conn), nil }

func (*loops) stop() {}
