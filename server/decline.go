package server

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"gridis/resp"
)

// Decline stands in for a server that cannot start yet: it answers every request with an error, whose text starts with its code.
// It keeps at most so many connections, and stop closes them and the listeners.
func Decline(listeners []net.Listener, most int, reason func() string) (stop func()) {
	var serving sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	turns := make(chan struct{}, most)
	for _, listener := range listeners {
		serving.Go(func() {
			for conn, err := listener.Accept(); !errors.Is(err, net.ErrClosed); conn, err = listener.Accept() {
				if err != nil {
					time.Sleep(100 * time.Millisecond) // most likely out of file descriptors
					continue
				}
				turns <- struct{}{}
				serving.Go(func() {
					defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
					declineAll(conn, reason)
					<-turns
				})
			}
		})
	}
	return func() {
		closeAll(listeners)
		cancel()
		serving.Wait()
	}
}

// declineAll keeps the connection for a while, since many clients send HELLO or AUTH first, and report only a later command's error.
func declineAll(conn net.Conn, reason func() string) {
	const idle = 2 * time.Second
	defer conn.Close()
	var parser resp.Parser
	for buffer := make([]byte, 4<<10); ; parser.Suspend() {
		_ = conn.SetDeadline(time.Now().Add(idle)) // if this fails, so does Read
		n, err := conn.Read(buffer)
		parser.Feed(buffer[:n])
		var replies resp.Writer
		for more := err == nil; more; {
			var words [][]byte
			words, err = parser.Next(nil, resp.Limits{BulkBytes: 1 << 20, RequestBytes: 1 << 20, Unauthenticated: true})
			if len(words) > 0 || err != nil {
				replies.Error(reason())
			}
			more = len(words) > 0 && err == nil
		}
		if _, failed := conn.Write(replies.Bytes()); err != nil || failed != nil {
			return
		}
	}
}
