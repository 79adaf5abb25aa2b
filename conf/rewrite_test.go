package conf

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"testing"
)

// rewritten changes settings, given as names and values in turn, and returns the file after a rewrite.
func rewritten(t *testing.T, s *Settings, users []string, changes ...string) string {
	t.Helper()
	for change := range slices.Chunk(changes, 2) {
		setting, _ := s.Lookup(change[0])
		if err := setting.Set(change[1]); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Rewrite(users); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(s.File)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRewriteTouchesOnlyWhatChanged(t *testing.T) {
	inDirWith(t, "redis.conf", "# mine\r\nMaxMemory 1GB\r\nsave 1 1\r\nsave 2 2\r\nlua-time-limit 5\r\ndaemonize yes\r\nport 0\r\n")
	s := parse(t, "redis.conf", "--databases", "4")
	s.Port = 40000
	got := rewritten(t, s, nil, "save", "", "busy-reply-threshold", "6", "requirepass", "a \"b\"\nport 1")
	want := "# mine\r\nMaxMemory 1GB\r\nsave \"\"\r\nbusy-reply-threshold 6\r\ndaemonize yes\r\nport 0\r\n" +
		`requirepass "a \"b\"\nport 1"` + "\r\ndatabases 4\r\n"
	if got != want {
		t.Errorf(" got: %q\nwant: %q", got, want)
	}
	if again := rewritten(t, s, nil); again != got {
		t.Errorf("a second rewrite made %q", again)
	}
	if info, _ := os.Stat("redis.conf"); runtime.GOOS != "windows" && info.Mode()&0o077 != 0o040 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestRewriteOverridesWhatIsIncluded(t *testing.T) {
	inDirWith(t, "redis.conf", "timeout 1\ninclude more.conf\n", "more.conf", "timeout 2\nsave 2 2\nuser ann on\n")
	rewritten(t, parse(t, "redis.conf"), []string{"user ann off"}, "timeout", "3", "save", "3 3")
	s := parse(t, "redis.conf")
	expect(t, s, map[string]string{"timeout": "3", "save": "3 3"})
	if !slices.Equal(s.Users, []string{"user ann off"}) {
		t.Errorf("users are %q", s.Users)
	}
}

func TestRewriteKeepsOutSecretsAndWhatIsForOneStart(t *testing.T) {
	inDirWith(t, "redis.conf", "port 1\n")
	s := parse(t, "redis.conf", "--cluster-secret", "hunter2", "--user", "ann >hunter2", "--import", "dump.rdb", "--cluster-recover")
	if got := rewritten(t, s, []string{"user ann #f52f"}); got != "port 1\nuser ann #f52f\n" {
		t.Errorf("the file is %q", got)
	}
}

func TestRewriteNeedsAFile(t *testing.T) {
	if err := parse(t).Rewrite(nil); !errors.Is(err, ErrNoFile) {
		t.Errorf("got %v", err)
	}
}
