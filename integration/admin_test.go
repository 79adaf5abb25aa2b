package integration

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestTheAdminPortLivesAndStopsWithTheServer(t *testing.T) {
	port := freePort()
	p, url := start(t, "--admin-port", strconv.Itoa(port)), "http://"+local(port)
	p.Connect().Expect("SET k v", "+OK")
	for path, want := range map[string]string{"/": "<title>Gridis", "/readyz": "ok", "/metrics": `gridis_keys{tenant="default"} 1`} {
		response, err := http.Get(url + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if !strings.Contains(string(body), want) {
			t.Errorf("%s has no %q:\n%s", path, want, body)
		}
	}

	feed, err := http.Post(url+"/api/listen", "application/json", strings.NewReader(`[["SUBSCRIBE","news"]]`))
	if err != nil || feed.StatusCode != http.StatusOK {
		t.Fatal(feed, err)
	}
	defer feed.Body.Close()
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if _, err := p.wait(); err != nil {
		t.Errorf("with a feed open, the server stopped with: %v", err)
	}
}
