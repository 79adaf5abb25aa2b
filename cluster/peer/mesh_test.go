package peer

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A mortal is a member that sends heartbeats until it loses power. Then it falls silent, and closes nothing.
type mortal struct{ dead atomic.Bool }

func (m *mortal) dial(context.Context, string, string) (net.Conn, error) {
	if m.dead.Load() {
		return nil, errors.New("no route to host")
	}
	near, far := net.Pipe()
	go m.serve(far)
	return near, nil
}

func (m *mortal) serve(raw net.Conn) {
	_, hello, err := NewPlaintext(nil).Admit(raw, func(Hello) error { return nil })
	if err != nil || hello.Purpose == Snapshot {
		return
	}
	_ = raw.SetDeadline(time.Time{})
	go func() { _, _ = io.Copy(io.Discard, raw) }()
	for ; err == nil && !m.dead.Load(); time.Sleep(heartbeat) {
		_, err = raw.Write([]byte{framePing, 0, 0})
	}
}

func TestASilentConnectionLastsAsLongAsItsLinkAndItsContext(t *testing.T) {
	for name, losesPower := range map[string]bool{"the member loses power": true, "the context ends": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var member mortal
				mesh := NewMesh(MeshOptions{
					Authenticator: NewPlaintext(member.dial), Self: Hello{From: 1},
					Changed: func(uint64, Purpose, bool) {}, Logger: slog.New(slog.DiscardHandler),
				})
				defer time.Sleep(time.Second) // for the member's last heartbeats
				defer mesh.Close()
				mesh.AddMember(2, "two")
				synctest.Wait()

				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				conn, err := mesh.DialWhileLinked(ctx, 2, Snapshot)
				if err != nil {
					t.Fatal(err)
				}
				conn.IdleTimeout = time.Hour
				const silence = time.Minute
				if losesPower {
					time.AfterFunc(silence, func() { member.dead.Store(true) })
				} else {
					time.AfterFunc(silence, cancel)
				}
				began := time.Now()
				_, err = conn.Read(make([]byte, 1))
				if waited := time.Since(began); err == nil || waited < silence || waited > silence+linkIdleTimeout {
					t.Errorf("the read ended after %v, with error %v", waited, err)
				}
			})
		})
	}
}
