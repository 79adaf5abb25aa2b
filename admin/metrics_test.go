package admin

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
)

var operatorsScrape = request{path: "/metrics", login: "default:root"}

func TestMetricsNeedAnOperatorOnceThereIsAPassword(t *testing.T) {
	s := start(t)
	s.expect(request{path: "/metrics"}, http.StatusOK, "gridis_build_info")
	s.Connect().Expect("CONFIG SET requirepass root", "+OK")
	s.operate("TENANT.CREATE acme PASSWORD x", "ACL SETUSER app on >x ~* +@all -@admin", "ACL SETUSER scraper on >x +tenant.list")
	for login, status := range map[string]int{
		"": http.StatusUnauthorized, "default:x": http.StatusUnauthorized,
		"acme:x": http.StatusForbidden, "app:x": http.StatusForbidden,
		"default:root": http.StatusOK, "scraper:x": http.StatusOK,
	} {
		s.expect(request{path: "/metrics", login: login}, status)
	}
	s.expect(request{path: "/readyz"}, http.StatusOK)
}

func TestMetricsCountEachTenant(t *testing.T) {
	s := start(t, "--requirepass", "root")
	s.operate("TENANT.CREATE acme PASSWORD x MAXMEMORY 8mb", "SET k v")
	acme := s.Connect()
	acme.Expect("AUTH acme x", "+OK")
	acme.Expect("MSET a 1 b 2", "+OK")
	acme.Expect("MGET a b c", `["1", "2", nil]`)
	acme.Expect("TIMER.SET t EVERY 999999", "…")
	acme.Expect(`EVAL "return {err='\\255 x'}" 0`, "-\xff x")
	acme.Expect(`EVAL "return {err='\\254 x'}" 0`, "-\xfe x")
	acme.Expect("PING", "+PONG")
	page := s.expect(operatorsScrape, http.StatusOK,
		`gridis_keys{tenant="acme"} 2`, `gridis_keys{tenant="default"} 1`,
		`gridis_keyspace_hits_total{tenant="acme"} 2`, `gridis_keyspace_misses_total{tenant="acme"} 1`,
		`gridis_commands_total{command="eval",tenant="acme"} 2`, `gridis_errors_total{code="�",tenant="acme"} 2`,
		`gridis_command_duration_seconds_bucket{tenant="acme",le="16.777216"} 7`,
		`gridis_memory_limit_bytes{tenant="acme"} 8.388608e+06`, `gridis_clients{tenant="acme"} 1`, `gridis_timers{tenant="acme"} 1`,
		"go_goroutines")
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

func TestAnEndlessScriptHoldsUpNoScrape(t *testing.T) {
	s := start(t, "--requirepass", "root", "--busy-reply-threshold", "1")
	s.operate("TENANT.CREATE acme PASSWORD x")
	spinner, killer := s.Connect(), s.Connect()
	spinner.Expect("AUTH acme x", "+OK")
	killer.Expect("AUTH acme x", "+OK")
	spinner.Send("EVAL", "while true do end", "0")
	eventually(t, "the script runs", func() bool { return s.Engine.Tenants.Find("acme").Busy.Err() != nil })
	page := s.expect(operatorsScrape, http.StatusOK, `gridis_keys{tenant="default"} 0`, `gridis_clients{tenant="acme"} 2`)
	if strings.Contains(page, `gridis_keys{tenant="acme"}`) {
		t.Error("the keys of a locked tenant were counted")
	}
	killer.Expect("SCRIPT KILL", "+OK")
}
