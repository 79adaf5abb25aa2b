package script_test

import (
	"bytes"
	"fmt"
	"testing"

	"gridis/command/commandtest"
	"gridis/resp"
	"gridis/session"
)

const (
	threeCalls = `local n = redis.call('INCR', KEYS[1]) redis.call('SET', KEYS[2], ARGV[1]) return redis.call('GET', KEYS[2])`
	readWrite  = `local n = tonumber(entry:get('n') or 0) + tonumber(ARGV[1]) entry:set('n', n) return n`
)

func BenchmarkEVALSHA(b *testing.B) {
	benchmark(b, func(key string) []string {
		return []string{"EVALSHA", digest(threeCalls), "2", "n" + key, key, "value"}
	})
}

func BenchmarkINVOKE(b *testing.B) {
	benchmark(b, func(key string) []string { return []string{"INVOKE", "add", key, "1"} })
}

// benchmark feeds pipelines of 16 to a client that has no socket. An op is one command.
func benchmark(b *testing.B, request func(key string) []string) {
	const depth = 16
	server := commandtest.Start(b)
	c := server.Connect()
	c.Do("SCRIPT", "LOAD", threeCalls)
	c.Do("PROCESSOR.DEPLOY", "add", readWrite)
	pipelines := make([]resp.Writer, 64)
	for i := range depth * len(pipelines) {
		pipelines[i/depth].Strings(request(fmt.Sprint("key:", i))...)
	}
	client, err := server.Sessions.Connect(discard{b}, nil, nil)
	if err != nil {
		b.Fatal(err)
	}
	defer client.Close()
	work := session.NewWorkspace()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%depth == 0 {
			client.Feed(work, pipelines[i/depth%len(pipelines)].Bytes())
		}
	}
}

type discard struct{ b *testing.B }

func (d discard) TryWrite(replies []byte) int {
	if bytes.HasPrefix(replies, []byte("-")) {
		d.b.Fatalf("%.200s", replies)
	}
	return len(replies)
}

func (discard) Wake()   {}
func (discard) Abort()  {}
func (discard) Detach() {}
