package dump_test

import (
	"encoding/binary"
	"hash/crc64"
	"net"
	"strconv"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/resp"
	"gridis/server"
)

// carry copies database 0 and the libraries with DUMP and RESTORE, and checks the copy.
func carry(t *testing.T, from, to *commandtest.Conn) {
	t.Helper()
	for _, key := range from.Do("KEYS", "*").Items {
		name := string(key.Text)
		deadline := strings.Replace(commandtest.Render(from.Do("PEXPIRETIME", name)), "-1", "0", 1)
		if reply := to.Do("RESTORE", name, deadline, string(from.Do("DUMP", name).Text), "ABSTTL"); reply.Type == resp.TypeError {
			t.Fatalf("RESTORE %s: %s", name, reply.Text)
		}
	}
	expectSame(t, to.Dump(true), from.Dump(true))
	to.Do("FUNCTION", "RESTORE", string(from.Do("FUNCTION", "DUMP").Text))
	to.Expect("FCALL greet 0 you", `"hello you"`)
}

func TestPayloadsCarryEveryType(t *testing.T) {
	carry(t, populated(t, commandtest.Start(t)), connect(commandtest.Start(t)))
	if *withRedis {
		carry(t, populated(t, commandtest.Start(t)), connect(commandtest.StartRedis(t, "--sanitize-dump-payload", "yes")))
		carry(t, populated(t, commandtest.StartRedis(t)), connect(commandtest.Start(t)))
	}
}

// withNewestTypes has keys in the forms that came after Redis 7.4.
func withNewestTypes(t *testing.T, s *commandtest.Server) *commandtest.Conn {
	c := populated(t, s)
	for line := range strings.Lines(`ARINSERT array a "" 12 -7 1.5 100000.0 -0.0 0.1 1e3 longer-than-seven
		ARMSET array:far 18446744073709551614 last 9000 x
		VADD floats VALUES 2 3 4 a NOQUANT M 4 SETATTR {}
		VADD floats VALUES 2 1 4 b NOQUANT M 4
		VADD signs REDUCE 3 VALUES 5 1 -2 3 4 -5 a BIN
		XADD once IDMP p first * f v
		XADD once IDMP q first * f v
		XADD once IDMP p first * f v
		XCFGSET stream:empty IDMP-DURATION 7
		XNACK stream readers FAIL IDS 2 41000-2 1000-0`) {
		if reply := c.Do(commandtest.Split(t, line)...); reply.Type == resp.TypeError {
			t.Fatalf("%s: %s", line, reply.Text)
		}
	}
	for i := range 300 { // enough for several layers, and with gaps among their IDs
		c.Do("VADD", "vectors", "VALUES", "3", strconv.Itoa(i%7-3), strconv.Itoa(i%11-5), strconv.Itoa(i%13-6), strconv.Itoa(i))
		c.Do("VREM", "vectors", strconv.Itoa(i/3*2))
	}
	return c
}

func TestPayloadsCarryTheNewestTypes(t *testing.T) {
	carryAndUse := func(from, to *commandtest.Server) {
		source, target := withNewestTypes(t, from), connect(to)
		carry(t, source, target)
		target.Expect("VADD vectors VALUES 3 9 1 0.5 new", "#t")
		target.Expect("VSIM vectors VALUES 3 9 1 0.5 COUNT 1 EF 20", `["new"]`)
		target.Expect("XADD once IDMP q first * f v", commandtest.Render(source.Do("XRANGE", "once", "-", "+").Items[1].Items[0]))
		target.Expect("XREADGROUP GROUP readers ann COUNT 2 CLAIM 3600000 STREAMS stream >", `…"41000-2"…"1000-0"…`)
	}
	carryAndUse(commandtest.Start(t), commandtest.Start(t))
	if *withRedis {
		carryAndUse(commandtest.Start(t), commandtest.StartRedis(t, "--sanitize-dump-payload", "yes"))
		carryAndUse(commandtest.StartRedis(t), commandtest.Start(t))
	}
}

func sealed(body string) string {
	payload := append([]byte(body), 14, 0)
	return string(binary.LittleEndian.AppendUint64(payload, ^crc64.Update(^uint64(0), crc64.MakeTable(0x95ac9329ac4bc9b5), payload)))
}

func TestACorruptPayloadChangesNothing(t *testing.T) {
	c := connect(commandtest.Start(t))
	c.Expect("RPUSH k old", "1")
	for body, want := range map[string]string{
		"":                         "it is cut short",
		"\x00\x01vv":               "more follows the value",
		"\x02\x00":                 "the value is empty",
		"\x02\x02\x01a\x01a":       "an element is repeated",
		"\x03\x01\x01a\xfd":        "a score is not a number",
		"\x00\x80\x1f\xff\xff\xff": "it is cut short",
		"\x01\x81\xff\xff\xff\xff\xff\xff\xff\xff\x01a": "it is cut short",
		"\x00\xc3\x02\x04\x40\x00":                      "compressed data is malformed",
		"\x14\x07\x07\x00\x00\x00\x01\x00\xff":          "a packed collection has the wrong count",
	} {
		if got := commandtest.Render(c.Do("RESTORE", "k", "0", sealed(body), "REPLACE")); got != "-ERR Bad data format: the data is corrupt: "+want {
			t.Errorf("%q: got %s, want %s", body, got, want)
		}
		c.Expect("LRANGE k 0 -1", `["old"]`)
	}
}

func TestMessagesThatRedisHasReleasedCanBeClaimed(t *testing.T) {
	const id = "\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x01"
	const node = "\x01\x10" + id + "\x1d\x1d\x00\x00\x00\x0a\x00\x01\x01\x00\x01\x01\x01\x81f\x02\x00\x01\x02\x01\x00\x01\x00\x01\x81v\x02\x04\x01\xff"
	const group = "\x01\x01G\x01\x01\x01" + "\x01" + id + "\x00\x00\x00\x00\x00\x00\x00\x00\x01" + "\x00" + "\x01" + id
	const producers = "\x40\x64\x40\x64\x01\x01P\x01\x01I\x01\x01\x01\x00"
	c := connect(commandtest.Start(t))
	if reply := c.Do("RESTORE", "s", "0", sealed("\x1b"+node+"\x01\x01\x01\x01\x01\x00\x00\x01"+group+producers)); reply.Type == resp.TypeError {
		t.Fatal(string(reply.Text))
	}
	c.Expect("XPENDING s G - + 1", `[["1-1", "", -1, 1]]`)
	c.Expect("XCLAIM s G ann 3600000 1-1 JUSTID", `["1-1"]`)
}

// listening also serves s on a socket, and returns its port.
func listening(t *testing.T, s *commandtest.Server) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	front, err := server.Serve(s.Sessions, []net.Listener{listener}, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(front.Close)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func TestMigrateDeletesOnlyWhatWasTaken(t *testing.T) {
	sources := map[string]*commandtest.Server{"gridis": commandtest.Start(t)}
	if *withRedis {
		sources["redis"] = commandtest.StartRedis(t)
	}
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			target := commandtest.Start(t, "--requirepass", "secret")
			from, to, migrate := source.Connect(), target.Connect(), "MIGRATE 127.0.0.1 "+listening(t, target)
			from.Expect("MSET a 1 b 2 c 3", "+OK")
			from.Expect("EXPIRE c 5000", "1")
			to.Expect("AUTH secret", "+OK")
			to.Expect("SELECT 2", "+OK")
			to.Expect("SET b taken", "+OK")

			from.Expect(migrate+" missing 2 5000", "+NOKEY")
			from.Expect(migrate+" a 2 5000 AUTH wrong", "-ERR Target instance replied with error: WRONGPASS invalid username-password pair or user is disabled.")
			from.Expect(migrate+` "" 2 5000 AUTH secret KEYS a b missing c`, "-ERR Target instance replied with error: BUSYKEY Target key name already exists.")
			from.Expect("KEYS *", `["b"]`)
			to.Expect("MGET a b c", `["1", "taken", "3"]`)
			if ttl := to.Do("TTL", "c").N; ttl < 4900 || ttl > 5000 {
				t.Errorf("the TTL became %d", ttl)
			}
			from.Expect(migrate+" b 2 5000 COPY REPLACE AUTH2 default secret", "+OK")
			from.Expect("GET b", `"2"`)
			to.Expect("GET b", `"2"`)
		})
	}
}

func TestMigrateGivesUpOnASilentTarget(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	host, port, _ := net.SplitHostPort(silent.Addr().String())
	c := commandtest.Start(t).Connect()
	c.Expect("SET k v", "+OK")
	if got := commandtest.Render(c.Do("MIGRATE", host, port, "k", "0", "20")); !strings.HasPrefix(got, "-IOERR error or timeout") {
		t.Errorf("got %s", got)
	}
	c.Expect("GET k", `"v"`)
}
