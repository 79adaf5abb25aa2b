package persist_test

import (
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/conf"
	"gridis/engine"
	"gridis/persist/disk/disktest"
	"gridis/persist/frame"
	"gridis/server"
	"gridis/session"
)

var record = flag.Bool("record", false, "make the fixture of a new version of the format")

// furnish makes one of everything that is stored. pause comes halfway.
func furnish(t *testing.T, s *commandtest.Server, pause func(operator *commandtest.Conn)) {
	operator := connect(s)
	run(t, operator, "CONFIG SET requirepass secret", "TENANT.CREATE shop PASSWORD shop MAXMEMORY 50mb POLICY allkeys-lfu",
		"TENANT.CREATE gone PASSWORD gone")
	users := logins(t, s)
	gone := s.Connect()
	run(t, gone, "AUTH gone gone", "SET left behind")
	for _, c := range users {
		run(t, c, "CONFIG SET list-max-listpack-size 2", "SET text hello PXAT 4000000000001", "PFADD sketch a b", "RPUSH list a b c d", "SADD set 1 2 x",
			"ZADD zset 1.5 a -inf b", "HSET hash a 1 b 2", "HPEXPIREAT hash 4000000000002 FIELDS 1 a",
			"XADD stream 1-1 f v", "XADD stream 2-1 g w", "XGROUP CREATE stream readers 0", "XREADGROUP GROUP readers ann COUNT 1 STREAMS stream >",
			"ACL SETUSER ann on >ann ~person:* +@read", "ACL SETUSER bob on",
			"KEYSET.CREATE people person:<id> INDEX city JOURNAL 64kb", "HSET person:1 city Oslo", "HSET person:2 city Rome",
			`PROCESSOR.DEPLOY p "return 'one'"`, `SCRIPT LOAD "return 'script'"`,
			`FUNCTION LOAD "#!lua name=lib\nredis.register_function('f', function() return 'function' end)"`,
			"TIMER.SET far AT 4000000000000 PAYLOAD hi DO INCR fired", "TIMER.SET doomed AT 4000000000000")
		for _, a := range commandtest.Additions {
			run(t, c, a.Makes...)
		}
	}
	pause(operator)
	run(t, operator, "TENANT.DROP gone", "TENANT.SET shop MAXCLIENTS 77")
	for _, c := range users {
		run(t, c, "SETRANGE text 1 a", "LSET list 1 B", "LPOP list", "SREM set 1", "ZINCRBY zset 1 a", "HDEL hash b", "XDEL stream 2-1",
			"PEXPIREAT list 4000000000003", "COPY set copy", "RENAME zset renamed", "SET moved 1", "MOVE moved 3",
			"ACL DELUSER bob", "KEYSET.ALTER people INDEX age", "HSET person:2 city Oslo age 30",
			`PROCESSOR.DEPLOY p "return 'two'"`, `PROCESSOR.DEPLOY p "return 'three'" STAGE`,
			"TIMER.DEL doomed", "TIMER.RUN far", "TIMER.PAUSE far")
		for _, a := range commandtest.Additions {
			run(t, c, a.Changes...)
		}
		c.Do("RESTORE", "restored", "0", string(c.Do("DUMP", "stream").Text))
		for c.Do("EXISTS", "fired").N == 0 {
			time.Sleep(time.Millisecond)
		}
	}
}

func logins(t *testing.T, s *commandtest.Server) []*commandtest.Conn {
	operator, shop := s.Connect(), s.Connect()
	run(t, operator, "HELLO 3 AUTH default secret")
	run(t, shop, "HELLO 3 AUTH shop shop")
	return []*commandtest.Conn{operator, shop}
}

// describe shows all that furnish makes.
func describe(t *testing.T, s *commandtest.Server) []string {
	return describeVersion(t, s, frame.Version)
}

func describeVersion(t *testing.T, s *commandtest.Server, version int) (lines []string) {
	ask := func(c *commandtest.Conn, questions ...string) {
		for _, question := range questions {
			run(t, c, question)
			lines = append(lines, question+" "+commandtest.Render(c.Do(commandtest.Split(t, question)...)))
		}
	}
	users := logins(t, s)
	lines = regexp.MustCompile(`"name": "\w+"`).FindAllString(commandtest.Render(users[0].Do("TENANT.LIST")), -1)
	ask(users[1], "CONFIG GET maxmemory maxmemory-policy maxclients")
	for _, c := range users {
		lines = append(lines, c.Dump(true)...)
		ask(c, commandtest.ShownBy(version)...)
		ask(c, "ACL USERS", "ACL GETUSER ann", "KEYSET.LIST", `KEYSET.QBE people '{"city":"Oslo"}' SORTBY id`, `KEYSET.COUNT people '{"age":30}'`,
			"EVENTS.READ __map__:people 0", "PROCESSOR.GET p", "INVOKE p k", "INVOKE p@1 k", "FCALL f 0",
			"EVALSHA fb88974c6eef33706e77fb4669a046bc28979a72 0", "TIMER.GET far", "TIMER.GET doomed", "TIMER.HISTORY far", "EVENTS.READ __timer__:* 0",
			"SELECT 3", "GET moved")
	}
	return lines
}

func save(c *commandtest.Conn) { c.Expect("SAVE", "+OK") }

func TestEverythingComesBack(t *testing.T) {
	nothing := func(*commandtest.Conn) {}
	for name, test := range map[string]struct {
		halfway, last func(*commandtest.Conn)
		flags         []string
	}{
		"from the log":    {nothing, nothing, nil},
		"from both":       {save, nothing, nil},
		"from a snapshot": {nothing, save, nil},
		"with no log":     {save, save, []string{"--appendonly", "no"}},
		"with a new log":  {func(c *commandtest.Conn) { c.Expect("CONFIG SET appendonly yes", "+OK"); save(c) }, nothing, []string{"--appendonly", "no"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := disktest.New(nil)
			s := start(t, dir, test.flags...)
			furnish(t, s, test.halfway)
			test.last(logins(t, s)[0])
			want := describe(t, s)
			for range 2 { // the second time, from what a loaded server saves
				dir = killed(dir)
				s = start(t, dir, test.flags...)
				expectSame(t, describe(t, s), want)
				save(logins(t, s)[0])
			}
		})
	}
}

func fixturePath(version int) string {
	return filepath.Join("testdata", fmt.Sprint("version-", version))
}

func fixture(t *testing.T, version int) map[string][]byte {
	files, path := map[string][]byte{}, fixturePath(version)
	entries, err := os.ReadDir(path)
	for i := 0; i < len(entries) && err == nil; i++ {
		files[entries[i].Name()], err = os.ReadFile(filepath.Join(path, entries[i].Name()))
	}
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestOpensEveryVersionOfTheFormat(t *testing.T) {
	if *record {
		recordFixture(t, fixturePath(frame.Version))
	}
	for version := 1; version <= frame.Version; version++ {
		files := fixture(t, version)
		dir := disktest.New(files)
		for range 2 { // the second time, with a log of today's version after the old one
			expectSame(t, describeVersion(t, start(t, dir), version), strings.Split(string(files["contents.txt"]), "\n"))
			dir = killed(dir)
		}
	}
}

func recordFixture(t *testing.T, path string) {
	dir := disktest.New(nil)
	s := start(t, dir)
	furnish(t, s, save)
	files := dir.Files()
	files["contents.txt"] = []byte(strings.Join(describe(t, s), "\n"))
	if err := os.MkdirAll(path, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(path, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheLogIsCompactedByItself(t *testing.T) {
	const least, mostBytes = 2000, 256 << 10
	dir := disktest.New(nil)
	c := start(t, dir, "--auto-aof-rewrite-min-size", "64kb").Connect()
	writes, size := 0, 0
	for began := time.Now(); writes < least || size > mostBytes; writes++ {
		if time.Since(began) > 30*time.Second {
			t.Fatalf("one key takes %d bytes", size)
		}
		c.Do("SET", "k", fmt.Sprintf("%1024d", writes+1))
		size = 0
		if writes+1 >= least {
			for _, data := range dir.Files() {
				size += len(data)
			}
		}
	}
	start(t, killed(dir)).Connect().Expect("GET k", fmt.Sprintf(`"… %d"`, writes))
}

func TestUntilTheKeysAreLoadedOnlyLoginsAndReportsWork(t *testing.T) {
	dir := disktest.New(nil)
	run(t, start(t, dir).Connect(), "SET k v", "CONFIG SET requirepass secret")
	engine, err := engine.New(engine.Options{Table: table, Settings: conf.Defaults(), Dir: killed(dir)})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	front, err := server.Serve(session.NewRegistry(engine), []net.Listener{listener}, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer front.Close()
	c := commandtest.At(t, "tcp", listener.Addr().String()).Connect()
	c.Expect("GET k", "-NOAUTH …")
	c.Expect("AUTH secret", "+OK")
	c.Expect("GET k", "-LOADING …")
	c.Expect("SET k early", "-LOADING …")
	c.Expect("INFO persistence", `…\nloading:1…`)
	if err := engine.Load(nil); err != nil {
		t.Fatal(err)
	}
	c.Expect("GET k", `"v"`)
}

func TestAServerWithNoDiskAnswersLoadingWhileItImports(t *testing.T) {
	engine, err := engine.New(engine.Options{Table: table, Settings: conf.Defaults()})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	err = engine.Load(func() error {
		commandtest.ExpectLoading(t, engine)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	s, stop := commandtest.Serve(t, engine)
	defer stop()
	s.Connect().Expect("INCR k", "1")
}
