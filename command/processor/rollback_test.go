package processor_test

import (
	"fmt"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/resp"
)

// each type has commands that add element %[1]d, and commands that change a few elements.
var types = map[string]struct{ add, changes string }{
	"string": {"APPEND {k} element-%[1]d", "SETRANGE {k} 2 xy; APPEND {k} z; SETBIT {k} 1 0"},
	"hash":   {"HSET {k} f%[1]d v%[1]d", "HSET {k} f1 x new y; HDEL {k} f2; HPEXPIRE {k} 9000 FIELDS 1 f3"},
	"list":   {"RPUSH {k} e%[1]d", "LPOP {k}; RPUSH {k} x; LSET {k} 1 y; LINSERT {k} BEFORE e4 z; LMOVE {k} {k}:other RIGHT LEFT"},
	"set":    {"SADD {k} m%[1]d", "SADD {k} x; SREM {k} m1; SPOP {k}; SMOVE {k} {k}:other m2"},
	"zset":   {"ZADD {k} %[1]d m%[1]d", "ZADD {k} 1.5 x; ZINCRBY {k} 9 m2; ZPOPMIN {k}; ZREMRANGEBYRANK {k} 1 2"},
	"stream": {"XADD {k} %[1]d-1 f v%[1]d", "XADD {k} * f x; XDEL {k} 2-1; XGROUP CREATE {k} g 0; XREADGROUP GROUP g c COUNT 2 STREAMS {k} >"},
	"hll":    {"PFADD {k} e%[1]d", "PFADD {k} x y z; PFCOUNT {k}"},
}

// runAll runs the commands in ARGV[1], and then the Lua in ARGV[2].
const runAll = `
for line in ARGV[1]:gmatch('[^;]+') do
	local words = {}
	for word in line:gmatch('%S+') do words[#words + 1] = word end
	redis.call(unpack(words))
end
return loadstring(ARGV[2])()`

func TestRollbackOfEveryType(t *testing.T) {
	const wholeKey = "; PEXPIRE {k} 9000; RENAME {k} {k}:renamed; DEL {k}:renamed; SET {k} new"
	endings := []struct{ command, lua, want string }{
		{"INVOKE", "error('boom')", "boom"},
		{"INVOKE", "return {err='MY fault'}", "MY fault"},
		{"EVAL", "return string.rep('x', 2^21)", "memory limit"},
	}
	for name, kind := range types {
		// The large ones are well over the memory limit, so a rollback that saved them whole would pass it.
		for _, size := range []int{5, 40_000} {
			t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) {
				c := commandtest.Start(t).Connect()
				c.Do("HELLO", "3")
				c.Do("PROCESSOR.DEPLOY", "p", runAll)
				for from := 1; from <= size; from += 500 {
					add := strings.ReplaceAll(kind.add, "%[1]d", "'..i..'")
					fill := fmt.Sprintf(`for i = %d, %d do redis.call(unpack{%s}) end`, from, min(from+499, size), quoteWords(add))
					if reply := c.Do("EVAL", fill, "0"); reply.Type == resp.TypeError {
						t.Fatal(commandtest.Render(reply))
					}
				}
				c.Expect("CONFIG SET script-max-memory 1mb", "+OK")
				before, changes := c.Dump(true), kind.changes
				if name != "string" || size < 100 { // to rename a string is to copy it
					changes += wholeKey
				}
				for _, ending := range endings {
					request := []string{"INVOKE", "p", "{k}", changes, ending.lua}
					if ending.command == "EVAL" {
						request = []string{"EVAL", runAll, "0", changes, ending.lua}
					}
					if got := commandtest.Render(c.Do(request...)); !strings.Contains(got, ending.want) {
						t.Fatalf("%s ended with %s", ending.lua, got)
					}
				}
				if difference := commandtest.Difference(c.Dump(true), before); difference != "" {
					t.Fatalf("the data changed:\n%s", difference)
				}
				c.Expect(fmt.Sprintf("INVOKE p {k} %q 'return 1'", kind.changes), "1")
				if commandtest.Difference(c.Dump(true), before) == "" {
					t.Fatal("the commands change nothing, even when they are kept")
				}
			})
		}
	}
}

func quoteWords(line string) string { return "'" + strings.Join(strings.Fields(line), "', '") + "'" }
