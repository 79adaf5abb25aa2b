package catalog_test

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/resp"
)

// secret is in all that tenant B holds and says, and in nothing that tenant A sends.
const secret = "classified"

// fillers make a key of each family's type.
var fillers = map[string]string{
	"string": "SET $name:string $value", "bitmap": "SET $name:bitmap $value", "hyperloglog": "PFADD $name:hyperloglog $value",
	"hash": "HSET $name:hash $name $value", "list": "RPUSH $name:list $name $value", "set": "SADD $name:set $name $value",
	"sorted-set": "ZADD $name:sorted-set 1 $name 2 $value", "geo": "GEOADD $name:geo 1 1 $name 1 1 $value", "stream": "XADD $name:stream 1-1 $name $value",
	"array":     "ARINSERT $name:array $name $value",
	"vectorset": "VADD $name:vectorset VALUES 1 1 $value SETATTR $value",
	"json":      `JSON.SET $name:json $ '{"$name":["$value"],"ours":"$value","theirs":1}'`,
}

const (
	definitions = `XGROUP CREATE $name:stream $name 0
		KEYSET.CREATE $name $name:<kind> INDEX $value JOURNAL 1mb
		FT.CREATE $name-index PREFIX 1 $name: SCHEMA $name TEXT $value AS tag TAG
		PROCESSOR.DEPLOY $name "entry:set('by', '$value') return '$value'"
		SCRIPT LOAD "return '$name'"
		FUNCTION LOAD "#!lua name=$name\nredis.register_function('$name', function() return '$value' end)"
		TIMER.SET $name EVERY 50000 PAYLOAD $value DO APPEND $name:string $value
		ACL SETUSER $name on >$value ~$value +get`

	// B does this once A's requests have been made, while those that listen or block still do.
	activity = `PUBLISH ours $value
		PUBLISH theirs $value
		SPUBLISH theirs $value
		HSET ours:hash later $value
		RPUSH theirs:list $value
		ZADD theirs:sorted-set 3 later
		XADD theirs:stream 2-1 later $value
		EVAL "return redis.call('PUBLISH', '__keyspace@0__:x', '$value')" 0`

	inspection = `INFO clients stats commandstats errorstats keyspace
		CLIENT LIST
		KEYSET.LIST
		FT._LIST
		PROCESSOR.LIST
		FUNCTION LIST WITHCODE
		MEMORY STATS
		TIMER.LIST
		ACL LIST
		ACL LOG
		SLOWLOG LEN
		CONFIG GET *
		TENANT.INFO`
)

// seen is what reached each of A's requests, and all that B and the operator saw.
type seen struct{ a, others []string }

// runWorld makes each request on a connection of its own, as tenant A. Each step starts at the same time in every world.
func runWorld(t *testing.T, requests [][]string, busyB bool) (s seen) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		cryptotest.SetGlobalRandom(t, *seed) // so every world has the same hash seeds
		server, began := commandtest.StartWith(t, engine.Options{Table: table}, "--requirepass", secret), time.Now()
		logIn := func(tenant string) *commandtest.Conn {
			c := server.Connect()
			run(t, c, "HELLO 3 AUTH $name $value", tenant, secret)
			return c
		}
		operator := logIn("default")
		run(t, operator, "TENANT.CREATE a PASSWORD $value\nTENANT.CREATE theirs PASSWORD $value\nSET ours:hash $value", "", secret)
		b, listener, blocked := logIn("theirs"), logIn("theirs"), logIn("theirs")
		fill(t, logIn("a"), "ours", "plain")
		if busyB {
			run(t, b, "CLIENT SETNAME $value\nCONFIG SET slowlog-log-slower-than 0\nACL SETUSER clerk\nCLIENT TRACKING ON BCAST NOLOOP\nWATCH ours:set", "", secret)
			for _, name := range []string{"ours", "theirs", secret} {
				fill(t, b, name, secret)
			}
			run(t, listener, "SUBSCRIBE ours\nSUBSCRIBE theirs\nSUBSCRIBE $value\nSSUBSCRIBE theirs\nPSUBSCRIBE __map__:*", "", secret)
			blocked.Send("BLPOP", "ours:new", "theirs:new", "0")
		}

		var conns []*commandtest.Conn
		for range requests {
			conns = append(conns, logIn("a"))
		}
		for i, words := range requests {
			var request resp.Writer
			request.Strings(words...)
			_, _ = conns[i].Write(request.Bytes()) // an earlier request may have closed it
			s.a = append(s.a, arrivals(conns[i]))
		}

		time.Sleep(time.Until(began.Add(time.Minute)))
		if busyB {
			s.others = slices.Concat([]string{arrivals(b)}, run(t, b, activity, "", secret), []string{arrivals(listener), arrivals(blocked)},
				run(t, b, inspection, "", ""), b.Dump(true), run(t, operator, "CONFIG GET *\nACL LIST", "", ""), operator.Dump(true))
		}
		time.Sleep(time.Until(began.Add(90 * time.Second)))
		for i, c := range conns {
			s.a[i] += arrivals(c)
		}
		if len(server.Engine.ShutdownRequested()) > 0 || len(server.Engine.Tenants.All()) != 3 {
			t.Error("the server was told to stop, or its tenants have changed")
		}
	})
	return s
}

func fill(t *testing.T, c *commandtest.Conn, name, value string) {
	run(t, c, strings.Join(slices.Sorted(maps.Values(fillers)), "\n")+"\n"+definitions, name, value)
}

// byScheduler is a count that depends on how many pushes leave together.
var byScheduler = regexp.MustCompile(`total_writes_processed:\d+`)

// run returns the replies to lines that must succeed.
func run(t *testing.T, c *commandtest.Conn, lines, name, value string) (replies []string) {
	for line := range strings.Lines(strings.NewReplacer("$name", name, "$value", value).Replace(lines)) {
		reply := c.Do(commandtest.Split(t, line)...)
		synctest.Wait()
		if reply.Type == resp.TypeError {
			t.Fatalf("%s: %s", line, reply.Text)
		}
		replies = append(replies, byScheduler.ReplaceAllString(commandtest.Render(reply), ""))
	}
	return replies
}

// arrivals is all that a connection has been sent, and whether it is still open.
func arrivals(c *commandtest.Conn) string {
	_ = c.SetReadDeadline(time.Now().Add(time.Millisecond))
	sent, err := io.ReadAll(c)
	return fmt.Sprintf("%q, %v", sent, err)
}
