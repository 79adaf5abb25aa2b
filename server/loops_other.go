//go:build !linux

package server

import (
	"net"
	"time"
)

type loops struct{}

func startLoops(int, func()) (*loops, error) { return new(loops), nil }

func (*loops) link(conn net.Conn) (link, error) { return newStream(conn), nil }

func (*loops) work() (polls int64, busy time.Duration) { return 0, 0 }

func (*loops) stop() {}
