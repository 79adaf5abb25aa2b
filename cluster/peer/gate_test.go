package peer

import (
	"crypto/tls"
	"net"
	"strings"
	"testing"
)

func TestAnotherVersionIsRefusedWithTheReason(t *testing.T) {
	gate, err := NewGate("secret", nil)
	if err != nil {
		t.Fatal(err)
	}
	near, far := net.Pipe()
	admitted := make(chan bool)
	go func() {
		_, _, err := gate.Admit(far, func(Hello) Refusal { return "" })
		admitted <- err == nil
	}()
	conn, refusal := tls.Client(near, gate.config), Refusal("")
	if err = Say(conn, Hello{Version: Version + 1}); err == nil {
		err = Hear(conn, &refusal)
	}
	if <-admitted || err != nil || !strings.Contains(string(refusal), "version of the cluster's protocol is 1, and ours 2") {
		t.Errorf("the refusal is %q; error %v", refusal, err)
	}
}
