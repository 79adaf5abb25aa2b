package dump_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/resp"
)

const library = "#!lua name=greetings\nredis.register_function('greet', function(_, args) return 'hello ' .. args[1] end)"

// abilities is what a server has beyond Redis 5.
type abilities struct{ functions, fieldDeadlines bool }

var everything = abilities{true, true}

// populate makes keys that between them take every encoding that Redis has, under its default settings.
func populate(t *testing.T, c *commandtest.Conn, has abilities) {
	t.Helper()
	do := func(line string, more ...string) {
		t.Helper()
		if reply := c.Do(append(commandtest.Split(t, line), more...)...); reply.Type == resp.TypeError {
			t.Fatalf("%s: %s", line, reply.Text)
		}
	}
	many := func(n int, format string) (words []string) {
		for i := range n {
			words = append(words, strings.Fields(strings.ReplaceAll(format, "#", strconv.Itoa(i)))...)
		}
		return words
	}
	long := func(n int) string { return strings.Repeat("abcdefg", n)[:n] }
	integers := strings.Fields(`0 12 13 127 128 -1 -128 -129 4095 -4096 4096 32767 -32768 32768 8388607 -8388608 8388608
		2147483647 -2147483648 2147483648 9223372036854775807 -9223372036854775808`)

	do(`MSET empty "" "" nameless binary "\x00\xff\r\n" small 7 medium -300 large 70000 huge 9223372036854775807 padded 007`, "long", long(20000))
	do("SET expiring soon")
	do("PEXPIREAT expiring 4000000000123")
	do("PFADD sketch a b c")
	do(`RPUSH list:integers`, integers...)
	// An element's length is followed by another, whose size steps up among these.
	do(`RPUSH list:sizes "" 1.5`, long(63), long(64), long(125), long(126), long(254), long(4095), long(4096), long(16377), long(16378), long(16379), "end")
	do("RPUSH list:long", many(1500, "element-#")...)
	do("SADD set:16 1 -2 3")
	do("SADD set:32 1 -70000")
	do("SADD set:64", integers...)
	do(`SADD set:small a "" 1`)
	do("SADD set:large", many(200, "m#")...)
	do("ZADD zset:small 1 a 1.5 b -inf c inf d 1e300 e -0.1 5")
	do("ZADD zset:large -inf low inf high", many(200, "#.25 m#")...)
	do("PEXPIREAT zset:large 4000000000456")
	do(`HSET hash:small a 1 2 b "" ""`)
	do("HSET hash:large", append(many(20, "f# #"), "long", long(100))...)

	for i := range 230 {
		do(fmt.Sprintf("XADD stream %d-%d", 1000+i/2*40000, 5*(i%2)+i%3), many(1+i%7/5, "field# value#")...)
	}
	do("XADD stream 18446744073709551615-3", "field0", long(16378))
	do("XGROUP CREATE stream readers 0")
	do("XGROUP CREATE stream idle $")
	do("XREADGROUP GROUP readers ann COUNT 3 STREAMS stream >")
	do("XREADGROUP GROUP readers bob COUNT 2 STREAMS stream >")
	do("XCLAIM stream readers bob 0 1000-0")
	do("XADD stream:empty MAXLEN 0 5-5 f v")
	do("XGROUP CREATE stream:new g $ MKSTREAM")
	if has.functions { // as old a Redis keeps no count of deletions
		do("XDEL stream 1000-6 81000-1")
		do("FUNCTION LOAD", library)
	}
	if has.fieldDeadlines {
		do("HSET hash:timed a 1 b 2 c 3")
		do("HSET hash:timed-large a 1 b 2 c", long(100))
		for _, key := range []string{"hash:timed", "hash:timed-large"} {
			do("HPEXPIREAT " + key + " 4000000000789 FIELDS 1 a")
			do("HPEXPIREAT " + key + " 4100000000000 FIELDS 1 c")
		}
	}
	do("SELECT 9")
	do("SET elsewhere 9")
	do("SELECT 0")
}

func connect(s *commandtest.Server) *commandtest.Conn {
	c := s.Connect()
	c.Do("HELLO", "3")
	return c
}

func populated(t *testing.T, s *commandtest.Server) *commandtest.Conn {
	c := connect(s)
	populate(t, c, everything)
	return c
}

// contents describes all that populate makes.
func contents(c *commandtest.Conn, exact bool) []string {
	c.Do("SELECT", "9")
	other := c.Dump(exact)
	c.Do("SELECT", "0")
	return slices.Concat(c.Dump(exact), []string{"database 9"}, other, []string{commandtest.Render(c.Do("FUNCTION", "LIST", "WITHCODE"))})
}

func expectSame(t *testing.T, got, want []string) {
	t.Helper()
	if difference := commandtest.Difference(got, want); difference != "" {
		t.Fatal("the contents differ\n" + difference)
	}
}
