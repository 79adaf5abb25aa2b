//go:build linux

package load

import (
	"net"
	"strings"
	"testing"
)

func TestTemplateFillsItsGaps(t *testing.T) {
	template := newTemplate("SET k<1> <0>; GET k<1>")
	template.fill(template.bytes, &Numbers{7, 12_345_678})
	want := "*3\r\n$3\r\nSET\r\n$9\r\nk12345678\r\n$8\r\n00000007\r\n*2\r\n$3\r\nGET\r\n$9\r\nk12345678\r\n"
	if string(template.bytes) != want {
		t.Errorf("got %q, want %q", template.bytes, want)
	}
}

func TestRunFailsOnAnyReplyButTheRightOne(t *testing.T) {
	for reply, complaint := range map[string]string{
		"*2\r\n$1\r\na\r\n$1\r\nb\r\n": "",
		"*2\r\n$1\r\na\r\n$-1\r\n":     "wrong reply",
		"*1\r\n$1\r\na\r\n":            "wrong reply",
		"-ERR no\r\n":                  "ERR no",
		"*2\r\n$1\r\na\r\n":            "EOF",
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		replies := []string{"+PONG\r\n", reply}
		if complaint != "EOF" {
			replies = append(replies, "") // which waits for the other end to close
		}
		go answer(listener, replies...)
		work := Work{Request: "MGET a b", Reply: Array(2, Bulk), Connections: 1}
		result, err := Run(listener.Addr().(*net.TCPAddr).Port, work, Requests(1))
		if complaint == "" && (err != nil || result.Requests != 1) || complaint != "" && (err == nil || !strings.Contains(err.Error(), complaint)) {
			t.Errorf("%q gave %+v and %v", reply, result, err)
		}
	}
}

func answer(listener net.Listener, replies ...string) {
	defer listener.Close()
	conn, err := listener.Accept()
	if err != nil {
		return
	}
	defer conn.Close()
	for _, reply := range replies {
		_, _ = conn.Read(make([]byte, 100))
		_, _ = conn.Write([]byte(reply))
	}
}
