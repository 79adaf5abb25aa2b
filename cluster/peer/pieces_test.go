package peer

import (
	"bytes"
	"net"
	"slices"
	"testing"
	"testing/synctest"
)

// recorder notes all that arrives, on any stream.
type recorder struct{ arrived *[][]byte }

func (r recorder) Posted(_ *Link, _ Service, message []byte) { r.Receive(message) }
func (r recorder) Opened(*Stream, Service) Receiver          { return r }
func (r recorder) Receive(message []byte)                    { *r.arrived = append(*r.arrived, message) }
func (r recorder) Closed()                                   { r.Receive([]byte("closed")) }

func TestOtherTrafficPassesAStreamsLargeMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		arrived, unheard := recorder{new([][]byte)}, recorder{new([][]byte)}
		sender, receiver := NewLink(&Conn{Conn: near}, 2, unheard), NewLink(&Conn{Conn: far}, 1, arrived)
		large := bytes.Repeat([]byte("0123456"), pieceBytes)
		first, second := sender.Open(0, unheard), sender.Open(0, unheard)
		first.Send(large)
		first.Send([]byte("after"))
		first.Send(large[1:])
		first.Close()
		second.Send([]byte("other"))
		sender.Post(0, []byte("post"))
		go sender.Run()
		go receiver.Run()
		defer sender.Close()
		synctest.Wait()
		want := [][]byte{[]byte("other"), []byte("post"), large, []byte("after"), large[1:], []byte("closed")}
		if !slices.EqualFunc(*arrived.arrived, want, bytes.Equal) {
			t.Errorf("got %.10q, want %.10q", *arrived.arrived, want)
		}
	})
}
