package peer

import (
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"testing"
)

func TestAnotherVersionIsRefusedWithTheReason(t *testing.T) {
	auth, err := NewAuthenticator("secret", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	near, far := net.Pipe()
	admitted := make(chan bool)
	go func() {
		_, _, err := auth.Admit(far, func(Hello) error { return nil })
		admitted <- err == nil
	}()
	conn, refusal := tls.Client(near, auth.keys.clientConfig(false)), Refusal("")
	if err = WriteJSON(conn, Hello{Version: Version + 1}); err == nil {
		err = ReadJSON(conn, &refusal)
	}
	want := fmt.Sprintf("protocol is %d, and ours %d: to upgrade a cluster, stop all its members", Version, Version+1)
	if <-admitted || err != nil || !strings.Contains(string(refusal), want) {
		t.Errorf("the refusal is %q; error %v", refusal, err)
	}
}
