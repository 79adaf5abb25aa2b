package node

import "testing"

func TestPeerAddress(t *testing.T) {
	for seed, want := range map[string]string{
		"a:6379":        "a:16379",
		"a:55535":       "a:65535",
		"a:60000@7000":  "a:7000",
		"[::1]:6379":    "[::1]:16379",
		"a":             "",
		"a:port":        "",
		"a:55536":       "",
		"a:6379@":       "",
		"a:6379@0":      "",
		"a:6379@100000": "",
	} {
		if got, err := peerAddress(seed); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s gives %q and the error %v, want %q", seed, got, err, want)
		}
	}
}
