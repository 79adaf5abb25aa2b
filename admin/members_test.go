package admin

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// The replies stand in for a cluster of four that follows a Redis, in which member 4 is down, and partition 0 is moving.
func TestTheGridShowsWhoHoldsEachPartition(t *testing.T) {
	for _, state := range []string{"failed", "lost"} {
		t.Run(state, func(t *testing.T) { expectMemberDown(t, state) })
	}
}

func expectMemberDown(t *testing.T, down string) {
	const grid = `# Grid\r\ngrid_enabled:1\r\ngrid_state:ok\r\ngrid_members:4\r\ngrid_moving:1\r\n`
	const follower = `role:slave\r\nmaster_host:192.0.2.9\r\nmaster_port:6379\r\nmaster_link_status:up\r\nmaster_last_io_seconds_ago:2\r\n` +
		`slave_read_repl_offset:3072\r\nslave_repl_offset:1024\r\nused_memory:1\r\n`
	var members, partitions []string
	for id := 1; id <= 4; id++ {
		state, leads := []string{"alive", down}[id/4], []int{11, 11, 10, 0}[id-1]
		members = append(members, fmt.Sprintf(`{"id":%d,"address":"192.0.2.%[1]d:6379","state":%q,"self":%d,"replicas":24,"leads":%d,"zone":"z%[1]d","version":"1.2.3"}`, id, state, 1/id, leads))
	}
	for p := range 32 {
		partitions = append(partitions, fmt.Sprintf(`{"partition":%d,"leader":%d,"term":2,"replicas":[%[2]d,%d,4],"moving":%d,"keys":5}`, p, p%3+1, (p+1)%3+1, 1/(p+1)))
	}
	mux := http.NewServeMux()
	mux.Handle("/", guard(nil, (&Server{sessions: start(t).Sessions}).routes()))
	mux.HandleFunc("/api/ask", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "{\"reply\":%s}\n", map[string]string{
			`[["INFO","grid"]]`:         `"` + grid + `"`,
			`[["INFO"]]`:                `"` + grid + follower + `"`,
			`[["LATENCY","HISTOGRAM"]]`: "{}",
			`[["GRID.MEMBERS"]]`:        "[" + strings.Join(members, ",") + "]",
			`[["GRID.PARTITIONS"]]`:     "[" + strings.Join(partitions, ",") + "]",
		}[string(body)])
	})
	cluster := httptest.NewServer(mux)
	t.Cleanup(cluster.Close)

	b := browse(t, cluster.URL+"/#members")
	b.see("Member 4 at 192.0.2.4:6379 has failed.", "State in trouble Members 4 Replicas to move 1", "1 (this one) 192.0.2.1:6379 alive 11 of 24 z1 1.2.3", "4 192.0.2.4:6379 "+down+" 0 of 24")
	for class, want := range map[string]string{"leader": "11,11,10,0", "replica": "21,22,21,32", "moving": "1,1,0,1"} {
		if got := b.text(`[...document.querySelectorAll(".partitions")].map((row) => row.querySelectorAll(".` + class + `").length).join()`); got != want {
			t.Errorf("squares of the class %s, by member: got %s, want %s", class, got, want)
		}
	}
	b.await(fmt.Sprintf(`document.querySelector("td .bad").textContent === %q`, down))
	b.photograph("members")
	b.click("Overview")
	b.see("Throughput", "Member 4 at 192.0.2.4:6379 has failed.", "Source 192.0.2.9:6379 Link up Read, and not yet applied 2 KB Last heard from 2 s ago")
}
