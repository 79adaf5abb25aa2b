package conf

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// inDirWith makes an empty directory the current one, and writes files there, given as names and texts in turn.
func inDirWith(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file[0], []byte(file[1]), 0o640); err != nil {
			t.Fatal(err)
		}
	}
}

func parse(t *testing.T, args ...string) *Settings {
	t.Helper()
	s, err := ParseFlags(args)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func expect(t *testing.T, s *Settings, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if setting, _ := s.Lookup(name); setting.String() != value {
			t.Errorf("%s is %q, want %q", name, setting.String(), value)
		}
	}
}

const sample = `port 7000
# it's a comment, with an "open quote
MaxMemory 2GB
requirepass "pâss \"word\"\x21"
bind 127.0.0.1 -::1
save 900 1
save 60 1000

hash-max-ziplist-entries '64'
appendonly NO
`

func TestAFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"plain":         sample,
		"CRLF":          strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":           "\ufeff" + sample,
		"UTF-16":        utf16,
		"unended":       strings.TrimSpace(sample),
		"indented":      strings.ReplaceAll(sample, "\n", " \t\n\t "),
		"Latin-1 notes": sample + "# r\xe9glages\n",
	} {
		t.Run(name, func(t *testing.T) {
			inDirWith(t, "redis.conf", text)
			expect(t, parse(t, "redis.conf"), map[string]string{
				"port": "7000", "maxmemory": "2147483648", "requirepass": `pâss "word"!`, "bind": "127.0.0.1 -::1",
				"save": "900 1 60 1000", "hash-max-listpack-entries": "64", "appendonly": "no",
			})
		})
	}
}

func TestFlagsOverrideTheFile(t *testing.T) {
	inDirWith(t, "redis.conf", sample+"user ann on >old\nuser bob on \">two words\"\n")
	s := parse(t, "redis.conf", "--PORT", "1", "--save", "5", "5", "--user", "ann off", "--daemonize", "no")
	expect(t, s, map[string]string{"port": "1", "save": "5 5", "maxmemory": "2147483648"})
	if want := []string{fmt.Sprintf("user bob on #%x", sha256.Sum256([]byte("two words"))), "user ann off"}; !slices.Equal(s.Users, want) {
		t.Errorf("users are %q, want %q", s.Users, want)
	}
}

func TestIncludesAndPathsStartFromDir(t *testing.T) {
	inDirWith(t, "redis.conf", "logfile my.log\ninclude first.conf\ndir data\ninclude more/*.conf\ninclude none/*.conf\nport 4\n",
		"first.conf", "port 1\ntimeout 1\nsave 1 1\n", "data/more/a.conf", "timeout 2\nsave \"\"\n", "data/more/b.conf", "timeout 3\nsave 3 3")
	expect(t, parse(t, "redis.conf", "--unixsocket", "here"), map[string]string{
		"port": "4", "timeout": "3", "save": "3 3", "logfile": filepath.Join("data", "my.log"), "unixsocket": "here",
	})
}

func TestSettingsWithNoEffectAreListed(t *testing.T) {
	inDirWith(t, "redis.conf", "hz 20\nport 1\nIO-Threads 4\nhz 30\ncluster-enabled no\nreplicaof NO ONE\n")
	if got := strings.Join(parse(t, "redis.conf").Unused, " "); got != "hz io-threads cluster-enabled" {
		t.Errorf("unused: %s", got)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"prot 1":                     `redis.conf, line 2: unknown setting "prot"`,
		"replicaof 127.0.0.1 port":   "line 2: replicaof: Invalid master port",
		`rename-command CONFIG ""`:   "line 2: rename-command: Gridis cannot rename",
		"loadmodule search.so":       "line 2: loadmodule: Gridis loads no modules",
		"cluster-enabled yes":        "line 2: cluster-enabled: Gridis cannot join",
		"port":                       "line 2: port needs a value",
		"maxmemory 1.5gb":            "line 2: maxmemory: argument must be a memory value",
		"requirepass hunter2 more":   "line 2: requirepass: it takes one value",
		"requirepass hunter2 # mine": "line 2: requirepass: a comment needs a line of its own",
		`requirepass "hunter2`:       "line 2: a quote is left open",
		`"" 1`:                       "line 2: the setting has no name",
		"include missing.conf":       "line 2: open missing.conf",
		"include redis.conf":         "line 2: includes are nested more than 16 deep",
		"include bad.conf":           "bad.conf, line 3: timeout: ",
	} {
		inDirWith(t, "redis.conf", "# first\r\n"+line, "bad.conf", "\n\ntimeout soon")
		if _, err := ParseFlags([]string{"redis.conf"}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v; want %s", line, err, want)
		}
	}
}

func TestNoNameHasTwoMeanings(t *testing.T) {
	for _, setting := range Defaults().All() {
		if isForeign(setting.Name) || isForeign(setting.Alias) {
			t.Errorf("%s is both ours and foreign", setting.Name)
		}
	}
}

func TestValkeysNamesForTheSlowLogTakeEffect(t *testing.T) {
	inDirWith(t, "valkey.conf", "commandlog-execution-slower-than 5\ncommandlog-slow-execution-max-len 7\n")
	expect(t, parse(t, "valkey.conf"), map[string]string{"slowlog-log-slower-than": "5", "slowlog-max-len": "7"})
}
