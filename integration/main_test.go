// Package integration drives the built binary with real clients.
package integration

import (
	"bufio"
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"gridis/command/commandtest"
)

var withRedis = flag.Bool("redis", false, "also run the tests that need redis-server, redis-cli and redis-benchmark on PATH")

// binary is the server under test.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "gridis")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	logging.Disable() // go-redis logs every refused connection
	binary = filepath.Join(dir, "gridis.exe")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if output, err := exec.Command("go", "build", "-pgo=off", "-race="+strconv.FormatBool(race), "-o", binary, "..").CombinedOutput(); err != nil {
		fmt.Printf("go build: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

// process is a running server.
type process struct {
	*commandtest.Server
	address string
	member  string // its id, in a cluster
	cmd     *exec.Cmd
	// awaitReady reports false if the server has exited without serving.
	awaitReady func() bool
	// wait returns all that the server has printed, once it has exited.
	wait func() (string, error)
}

var readyLine = regexp.MustCompile(`is ready on ([^\s,]+)(?:.*as member (\d+))?`)

// start runs a server on a free port, in an empty directory. It is killed when the test ends.
func start(t *testing.T, flags ...string) *process {
	t.Helper()
	file := 0 // a configuration file comes before any flag
	if len(flags) > 0 && filepath.Ext(flags[0]) == ".conf" {
		file = 1
	}
	p := launch(t, exec.Command(binary, slices.Concat(flags[:file], []string{"--port", "0"}, flags[file:])...))
	if !p.awaitReady() {
		t.Fatal("the server did not start")
	}
	return p
}

// launch is start without the waiting.
func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	cmd.Dir, cmd.Env = cmp.Or(cmd.Dir, t.TempDir()), append(cmd.Environ(), "GORACE=halt_on_error=1")
	var printed, logged bytes.Buffer
	cmd.Stderr = &logged
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &process{cmd: cmd}
	p.awaitReady = sync.OnceValue(func() bool {
		for lines := bufio.NewScanner(io.TeeReader(stdout, &printed)); lines.Scan(); {
			if ready := readyLine.FindStringSubmatch(lines.Text()); ready != nil {
				p.address, p.member, p.Server = ready[1], ready[2], commandtest.At(t, "tcp", ready[1])
				return true
			}
		}
		return false
	})
	p.wait = sync.OnceValues(func() (string, error) {
		p.awaitReady()
		_, _ = io.Copy(&printed, stdout)
		err := cmd.Wait()
		return printed.String() + logged.String(), err
	})
	t.Cleanup(func() {
		if output := p.kill(); t.Failed() {
			t.Logf("the server printed:\n%s", output)
		}
	})
	return p
}

// kill is kill -9, and returns all that the server printed.
func (p *process) kill() string {
	_ = p.cmd.Process.Kill()
	output, _ := p.wait()
	return output
}

// client returns a go-redis client of the server.
func (p *process) client(t *testing.T, options redis.Options) *redis.Client {
	options.Addr = p.address
	c := redis.NewClient(&options)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// onEachTransport runs a test on the event loops, where there are any, and on the portable path.
func onEachTransport(t *testing.T, test func(*testing.T, *process), flags ...string) {
	for name, loops := range map[string]string{"loops": "2", "portable": "0"} {
		t.Run(name, func(t *testing.T) { test(t, start(t, append([]string{"--event-loops", loops}, flags...)...)) })
	}
}
