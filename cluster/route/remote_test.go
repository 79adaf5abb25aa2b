package route

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"gridis/conf"
	"gridis/resp"
	"gridis/tenant"
)

// congested is a Stream that is far behind until some time.
type congested struct {
	Stream
	until time.Time
	sent  chan []byte
}

func (c congested) Backlog() int {
	if time.Now().Before(c.until) {
		return math.MaxInt
	}
	return 0
}

func (c congested) Send(message []byte) bool {
	c.sent <- message
	return true
}

func TestTimePassesWhileTwoDrainsWaitForALink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const push = ">1\r\n+news\r\n"
		link := congested{until: time.Now().Add(time.Second), sent: make(chan []byte, 1)}
		s := &remoteSession{stream: link}
		s.outbox.Transport, s.outbox.Buffers = pushTransport{s}, new(tenant.Buffers)
		s.outbox.SetProtocol(resp.RESP3)
		s.outbox.Push([]byte(push), nil, conf.OutputLimit{})
		pushTransport{s}.Wake()
		if got := <-link.sent; string(got[1:]) != push {
			t.Errorf("the link was sent %q", got)
		}
	})
}
