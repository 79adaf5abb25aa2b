package persist_test

import (
	"flag"
	"log/slog"
	"os"
	"testing"

	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/conf"
	"gridis/engine"
	"gridis/persist/disk"
	"gridis/persist/disk/disktest"
	"gridis/resp"
)

var (
	seed   = flag.Uint64("seed", 1, "for the random choices")
	rounds = flag.Int("rounds", 1, "how many times longer to run the random tests")
)

var table = catalog.Table()

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // failures are made on purpose
	os.Exit(m.Run())
}

func start(t *testing.T, dir disk.Dir, flags ...string) *commandtest.Server {
	t.Helper()
	return commandtest.StartWith(t, engine.Options{Table: table, Dir: dir}, flags...)
}

func connect(s *commandtest.Server) *commandtest.Conn {
	c := s.Connect()
	c.Do("HELLO", "3")
	return c
}

// killed is the directory as kill -9 would leave it.
func killed(dir *disktest.Dir) *disktest.Dir { return disktest.New(dir.Files()) }

// tryLoad starts an engine, and stops it.
func tryLoad(dir disk.Dir, flags ...string) error {
	settings, err := conf.ParseFlags(flags)
	if err != nil {
		return err
	}
	engine, err := engine.New(engine.Options{Table: table, Settings: settings, Dir: dir})
	if err != nil {
		return err
	}
	defer engine.Close()
	return engine.Load(func() error { return nil })
}

// run sends lines as typed into redis-cli, none of which may fail.
func run(t *testing.T, c *commandtest.Conn, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if reply := c.Do(commandtest.Split(t, line)...); reply.Type == resp.TypeError {
			t.Fatalf("%s: %s", line, reply.Text)
		}
	}
}

func expectSame(t *testing.T, got, want []string) {
	t.Helper()
	if difference := commandtest.Difference(got, want); difference != "" {
		t.Fatal("the data differs\n" + difference)
	}
}
