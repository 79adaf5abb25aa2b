package dump_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/command/dump"
)

var (
	withRedis = flag.Bool("redis", false, "also exchange data with the redis-server on PATH")
	record    = flag.String("record", "", "make this fixture with the redis-server on PATH, which must be of its version")
)

// fixtures are what real servers saved after populate.
var fixtures = map[string]abilities{"redis-6.2": {}, "redis-7.0": {functions: true}, "redis-8.8": everything, "valkey-9.1": everything}

func fixture(t *testing.T, name string) []byte {
	file, err := os.ReadFile(filepath.Join("testdata", name+".rdb"))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// tryImport names the files 0.rdb, 1.rdb and so on.
func tryImport(t *testing.T, files ...[]byte) (*commandtest.Conn, error) {
	s, dir := commandtest.Start(t), t.TempDir()
	var paths []string
	for i, file := range files {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".rdb")))
		if err := os.WriteFile(paths[i], file, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return connect(s), dump.Import(t.Context(), s.Engine, paths...)
}

// made is a file of some records. A checksum of 0 is none.
func made(records string) []byte {
	return []byte("REDIS0014" + records + "\xff\x00\x00\x00\x00\x00\x00\x00\x00")
}

func imported(t *testing.T, files ...[]byte) *commandtest.Conn {
	t.Helper()
	c, err := tryImport(t, files...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func loadedByRedis(t *testing.T, file []byte) *commandtest.Conn {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "dump.rdb"), file, 0o600); err != nil {
		t.Fatal(err)
	}
	c := connect(commandtest.StartRedis(t, "--dir", dir, "--sanitize-dump-payload", "yes"))
	for bytes.HasPrefix(c.Do("DBSIZE").Text, []byte("LOADING")) {
		continue
	}
	return c
}

func TestImportsWhatRealServersSaved(t *testing.T) {
	if *record != "" {
		dir, _ := filepath.Abs("testdata")
		c := commandtest.StartRedis(t, "--dir", dir, "--dbfilename", *record+".rdb").Connect()
		c.Do("FLUSHALL")
		c.Do("FUNCTION", "FLUSH")
		populate(t, c, fixtures[*record])
		c.Expect("SAVE", "+OK")
		return
	}
	for name, has := range fixtures {
		t.Run(name, func(t *testing.T) {
			got, want := imported(t, fixture(t, name)), connect(commandtest.Start(t))
			populate(t, want, has)
			if has.functions {
				got.Expect("FCALL greet 0 you", `"hello you"`)
			} else { // the counts behind lag were not saved
				want.Expect("XGROUP SETID stream readers 81000-1", "+OK")
				want.Expect("XGROUP SETID stream idle $ ENTRIESREAD 231", "+OK")
				want.Expect("XSETID stream:empty 5-5 ENTRIESADDED 0", "+OK")
			}
			expectSame(t, contents(got, false), contents(want, false))
			if *withRedis && name == "redis-8.8" {
				expectSame(t, contents(got, true), contents(loadedByRedis(t, fixture(t, name)), true))
			}
		})
	}
}

func TestAnExportLoadsAgain(t *testing.T) {
	s := commandtest.Start(t)
	want := contents(populated(t, s), true)
	file := s.Connect().Do("SYNC").Text
	expectSame(t, contents(imported(t, file), true), want)
	if *withRedis {
		expectSame(t, contents(loadedByRedis(t, file), true), want)
	}
}

func TestAnExportHasOnlyWhatItsUserMayRead(t *testing.T) {
	s := commandtest.Start(t, "--requirepass", "secret", "--user", "narrow on >narrow ~a* +@all")
	operator := s.Connect()
	operator.Expect("AUTH secret", "+OK")
	operator.Expect("SET ours 1", "+OK")
	operator.Expect("TENANT.CREATE shop PASSWORD theirs", "+OK")
	operator.Expect("AUTH narrow narrow", "+OK")
	operator.Expect("SYNC", "-NOPERM an export has every key, and this user may not read them all")
	shop := s.Connect()
	shop.Expect("AUTH shop theirs", "+OK")
	shop.Expect("SET theirs 1", "+OK")
	imported(t, shop.Do("SYNC").Text).Expect("KEYS *", `["theirs"]`)
}

func TestAFileThatCannotBeImportedSaysWhy(t *testing.T) {
	good := fixture(t, "redis-8.8")
	for want, file := range map[string][]byte{
		"not an RDB file":                                           nil,
		"compressed with gzip":                                      []byte("\x1f\x8b\x08"),
		"its format is REDIS0099":                                   []byte("REDIS0099"),
		"it is cut short":                                           good[:len(good)/2],
		"the checksum is wrong":                                     bytes.Replace(good, []byte("nameless"), []byte("Nameless"), 1),
		"as in an append-only file":                                 slices.Concat(good, []byte("*1\r\n")),
		"start with --databases 21 or more":                         made("\xfe\x14"),
		"the key is repeated":                                       made("\x00\x01k\x01v\x00\x01k\x01w"),
		`key "a" in database 0: its type is number 29`:              made("\x1d\x01a\x00"),
		`key "v" in database 0: its type is TSDB-TYPE, of a module`: made("\x07\x01v\x81\x4d\x20\xc1\xf9\x36\x0f\x10\x00\x00"),
		`the library that starts "#!js"`:                            made("\xf5\x04#!js"),
	} {
		if _, err := tryImport(t, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestImportDropsKeysThatAreDue(t *testing.T) {
	const due, unsummed = "\xfc\x01\x00\x00\x00\x00\x00\x00\x00", "\xff\x00\x00\x00\x00\x00\x00\x00\x00"
	c := imported(t, []byte("REDIS0009"+due+"\x00\x03old\x01v\x00\x04kept\x01v"+unsummed))
	c.Expect("DBSIZE", "1")
	c.Expect("TTL kept", "-1")
}

// exported is the file of a server that has run some commands.
func exported(t *testing.T, lines ...string) []byte {
	c := commandtest.Start(t).Connect()
	for _, line := range lines {
		c.Expect(line, "…")
	}
	return c.Do("SYNC").Text
}

const loadLibrary = `FUNCTION LOAD "#!lua name=lib\nredis.register_function('f', function() return 1 end)"`

func TestSeveralFilesAreAllImported(t *testing.T) {
	expired := made("\xfc\x01\x00\x00\x00\x00\x00\x00\x00" + "\x02\x01a\x01\x01x")
	c := imported(t, expired, exported(t, loadLibrary, "SET a 1"), exported(t, loadLibrary, "SET b 2", "SELECT 1", "SET a 3"), expired)
	c.Expect("MGET a b", `["1", "2"]`)
	c.Expect("FCALL f 0", "1")
	c.Expect("SELECT 1", "+OK")
	c.Expect("GET a", `"3"`)
}

func TestFilesThatOverlapAreRefused(t *testing.T) {
	first, second := exported(t, loadLibrary, "SET a 1"), exported(t, "SET b 1")
	for want, third := range map[string][]byte{
		`…2.rdb: …key "a" in database 0: it is also in …0.rdb…`: exported(t, "SADD a 1"),
		`…2.rdb: …key "b" in database 0: it is also in …1.rdb…`: second,
		"…2.rdb: …the key is repeated":                          made("\x00\x01k\x01v\x00\x01k\x01w"),
		"…2.rdb: …Library 'lib' already exists":                 exported(t, strings.Replace(loadLibrary, "return 1", "return 2", 1)),
	} {
		if _, err := tryImport(t, first, second, third); err == nil || !commandtest.Matches(want, err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnExportOfFunctionsHasNoKeys(t *testing.T) {
	s := commandtest.Start(t, "--user", "narrow on >narrow ~a* +@all")
	c := s.Connect()
	c.Expect(loadLibrary, `"lib"`)
	c.Expect("SET k v", "+OK")
	c.Expect("REPLCONF rdb-filter-only keys", "-ERR Unsupported rdb-filter-only option: keys")
	for filter, want := range map[string]string{"functions": "1", `""`: "-ERR Function not found"} {
		c := s.Connect()
		c.Expect("AUTH narrow narrow", "+OK")
		c.Expect("REPLCONF rdb-filter-only "+filter, "+OK")
		loaded := imported(t, c.Do("SYNC").Text)
		loaded.Expect("DBSIZE", "0")
		loaded.Expect("FCALL f 0", want)
	}
}

func TestAHashThatHasLostItsDeadlinesIsWrittenAsAPlainOne(t *testing.T) {
	for _, packedFields := range []string{"0", "512"} {
		for _, line := range []string{"HPERSIST h FIELDS 1 a", "HDEL h a", "HSET h a 3"} {
			c := commandtest.Start(t, "--hash-max-listpack-entries", packedFields).Connect()
			c.Expect("HSET h a 1 b 2", "2")
			c.Expect("HEXPIRE h 1000 FIELDS 1 a", "[1]")
			c.Expect(line, "…")
			if payload := c.Do("DUMP", "h").Text; payload[0] != 4 || payload[len(payload)-10] != 9 {
				t.Errorf("after %s, the payload is %q", line, payload)
			}
			if file := c.Do("SYNC").Text; !bytes.HasPrefix(file, []byte("REDIS0011")) {
				t.Errorf("after %s, the file is %q", line, file)
			}
		}
	}
}
