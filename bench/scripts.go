//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"gridis/bench/load"
	"gridis/bench/rig"
)

const (
	rateLimiter = `local used = redis.call('INCR', KEYS[1])
		redis.call('PEXPIRE', KEYS[1], ARGV[1])
		return used + redis.call('PTTL', KEYS[1])`
	depositScript = `local balance = tonumber(redis.call('HGET', KEYS[1], 'balance') or 0) + tonumber(ARGV[1])
		redis.call('HSET', KEYS[1], 'balance', balance)
		return balance`
	depositProcessor = `local balance = tonumber(entry:get('balance') or 0) + tonumber(ARGV[1])
		entry:set('balance', balance)
		return balance`
)

//go:embed bullmq.js
var bullMQ string

func scriptRows(b *bench) {
	servers := b.startAll(memoryOnly...)
	var limiter, deposit string
	for _, s := range servers {
		limiter, deposit = string(must(s.Do("SCRIPT", "LOAD", rateLimiter)).Text), string(must(s.Do("SCRIPT", "LOAD", depositScript)).Text)
		(&dataset{smallKeys, smallKeys, "SET used:<0> 1 EX 3600; HSET account:<0> owner ada balance 100", load.Series(load.OK, load.Integer)}).fill(s)
	}
	must(servers[0].Do("PROCESSOR.DEPLOY", "deposit", depositProcessor))
	anyKey := load.Uniform(smallKeys)

	b.compare(*rounds, each(servers, func(s *rig.Server) float64 {
		return rate(s, piped("EVALSHA "+limiter+" 1 used:<0> 3600000", anyKey, load.Integer))
	}), goal{"EVALSHA of three calls", perSecond})

	b.compare(*rounds, each(servers, func(s *rig.Server) float64 {
		call := "EVALSHA " + deposit + " 1"
		if b.isGridis(s) {
			call = "INVOKE deposit"
		}
		return rate(s, piped(call+" account:<0> 5", anyKey, load.Integer))
	}), goal{"INVOKE, beside the peer's EVALSHA", perSecond})

	root := strings.TrimSpace(string(must(exec.Command("go", "list", "-f", "{{.Dir}}", "gridis").Output())))
	dir := filepath.Join(root, "integration", "bullmq")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		fmt.Fprintln(os.Stderr, "bench: leaving out BullMQ, which needs `npm ci` in", dir)
		return
	}
	b.compare(slowRounds(), each(servers, func(s *rig.Server) float64 {
		node := exec.Command("node", "--input-type=module", "--eval", bullMQ, strconv.Itoa(s.Port))
		node.Dir, node.Stderr = dir, os.Stderr
		return must(strconv.ParseFloat(strings.TrimSpace(string(must(node.Output()))), 64))
	}), goal{"BullMQ jobs", perSecond})
}
