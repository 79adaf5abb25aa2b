package integration

import (
	"net"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestStopsCleanly(t *testing.T) {
	for name, stop := range map[string]func(*process) error{
		"SIGTERM":  func(p *process) error { return p.cmd.Process.Signal(syscall.SIGTERM) },
		"SHUTDOWN": func(p *process) error { p.Connect().Send("SHUTDOWN"); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			onEachTransport(t, func(t *testing.T, p *process) {
				p.Connect().Do("SUBSCRIBE", "news")
				p.Connect().Send("WAIT", "1", "0")
				if err := stop(p); err != nil {
					t.Fatal(err)
				}
				if output, err := p.wait(); err != nil || strings.Count(output, "\n") != 1 {
					t.Errorf("exit: %v, after printing:\n%s", err, output)
				}
			}, "--save", "", "--appendonly", "no")
		})
	}
}

func TestCommandLine(t *testing.T) {
	_, taken, _ := net.SplitHostPort(start(t).address)
	for _, test := range []struct {
		args, want string
		fails      bool
	}{
		{"--version", "gridis 0.", false},
		{"--help", "--requirepass", false},
		{"--prot 1", "unknown setting --prot", true},
		{"--port", "--port needs a value", true},
		{"--port 70000", "between 0 and 65535", true},
		{"--port " + taken, "address already in use", true},
	} {
		cmd := exec.Command(binary, strings.Fields(test.args)...)
		cmd.Dir = t.TempDir()
		if output, err := cmd.CombinedOutput(); (err != nil) != test.fails || !strings.Contains(string(output), test.want) {
			t.Errorf("gridis %s: %v, printing %q; want %q", test.args, err, output, test.want)
		}
	}
}
