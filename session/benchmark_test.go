//go:build unix

package session_test

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"gridis/command/commandtest"
	"gridis/resp"
)

const (
	benchValue     = "vvvvvvvvvvvvvvvvvvvvvvvvvvvvvvvv"
	benchScript    = "redis.call('INCR', KEYS[1]) redis.call('PEXPIRE', KEYS[1], ARGV[1]) return redis.call('PTTL', KEYS[1])"
	benchProcessor = "local n = (entry:get('balance') or 0) + ARGV[1] entry:set('balance', n) return n"
)

// In a request, # is the number of a key and @ that of an element.
var pipelines = []struct {
	name           string
	keys, elements int
	fill, request  string
}{
	{"GET", 1 << 20, 1, "SET key:# " + benchValue, "GET key:#"},
	{"SET", 1 << 20, 1, "SET key:# " + benchValue, "SET key:# " + benchValue},
	{"SET-hot", 1, 1, "SET key:# " + benchValue, "SET key:# " + benchValue},
	{"SET-EX", 1 << 20, 1, "SET key:# " + benchValue + " EX 3600", "SET key:# " + benchValue + " EX 3600"},
	{"MGET", 1 << 20, 1, "SET key:# " + benchValue, "MGET" + strings.Repeat(" key:#", 10)},
	{"INCR", 1 << 20, 1, "SET key:# 1000", "INCR key:#"},
	{"HGET", 1 << 16, 10, "HSET key:# field:@ value:@", "HGET key:# field:@"},
	{"HSET", 1 << 16, 10, "HSET key:# field:@ value:@", "HSET key:# field:@ value:@"},
	{"HSET-large", 1, 1 << 20, "HSET key:# field:@ value:@", "HSET key:# field:@ value:@"},
	{"LPUSH-RPOP", 1 << 16, 10, "LPUSH key:# value:@", "LPUSH key:# value:@; RPOP key:#"},
	{"SADD-SREM", 1 << 16, 20, "SADD key:# member:@", "SADD key:# member:@; SREM key:# member:@"},
	{"ZADD", 1 << 16, 20, "ZADD key:# 1@ member:@", "ZADD key:# 1# member:@"},
	{"ZADD-large", 1, 1 << 20, "ZADD key:# 1@ member:@", "ZADD key:# 1@ member:@"},
	{"ZRANGE", 1 << 16, 20, "ZADD key:# 1@ member:@", "ZRANGE key:# 5 14"},
	{"XADD", 1 << 16, 1, "XADD key:# * field value:@", "XADD key:# * field value:@"},
	{"EVALSHA", 1 << 16, 1, "SET key:# 1", fmt.Sprintf("EVALSHA %x 1 key:# 3600000", sha1.Sum([]byte(benchScript)))},
	{"INVOKE", 1 << 16, 1, "HSET key:# balance 1", "INVOKE deposit key:# 5"},
}

// BenchmarkPipeline is the whole command path without sockets. With -cpu 1,2 it shows whether cores share anything.
func BenchmarkPipeline(b *testing.B) {
	const depth, batches = 16, 1 << 14
	for _, p := range pipelines {
		b.Run(p.name, func(b *testing.B) {
			server := commandtest.Start(b)
			fill := connect(b, server, &sink{failed: b.Errorf})
			var code resp.Writer
			code.Strings("SCRIPT", "LOAD", benchScript)
			code.Strings("PROCESSOR.DEPLOY", "deposit", benchProcessor)
			fill(code.Bytes())
			filler, asker := numbered(p.fill), numbered(p.request)
			for i := range p.keys * p.elements {
				fill(filler(func() int { return i % p.keys }, func() int { return i / p.keys }))
			}
			requests := make([][]byte, batches)
			commands := depth * (1 + strings.Count(p.request, ";"))
			for i := range batches * depth {
				request := asker(func() int { return rand.IntN(p.keys) }, func() int { return rand.IntN(p.elements) })
				requests[i/depth] = append(requests[i/depth], request...)
			}
			b.Run("16", func(b *testing.B) {
				before := cpuNanoseconds()
				b.RunParallel(func(pb *testing.PB) {
					feed := connect(b, server, &sink{failed: b.Errorf})
					for i := rand.IntN(batches); pb.Next(); i++ {
						feed(requests[i%batches])
					}
				})
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*commands), "ns/command")
				b.ReportMetric((cpuNanoseconds()-before)/float64(b.N*commands), "cpu-ns/command")
			})
		})
	}
}

func cpuNanoseconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// numbered returns a function that encodes commands, with numbers for their # and @. Its result is good until its next call.
func numbered(commands string) func(key, element func() int) []byte {
	widened := strings.NewReplacer("#", "00000000000#", "@", "0000000@").Replace(commands)
	template := encode(strings.Split(widened, ";")...)
	request := bytes.Clone(template)
	return func(key, element func() int) []byte {
		for end, mark := range template {
			if mark != '#' && mark != '@' {
				continue
			}
			n := element()
			if mark == '#' {
				n = key()
			}
			for i := range 8 {
				request[end-i], n = '0'+byte(n%10), n/10
			}
		}
		return request
	}
}
