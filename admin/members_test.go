package admin

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// The replies stand in for a cluster of four in which member 4 has failed, and partition 0 is moving.
func TestTheGridShowsWhoHoldsEachPartition(t *testing.T) {
	var members, partitions []string
	for id := 1; id <= 4; id++ {
		state, leads := []string{"alive", "failed"}[id/4], []int{11, 11, 10, 0}[id-1]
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
			`[["INFO","grid"]]`:     `"# Grid\r\ngrid_enabled:1\r\ngrid_state:ok\r\ngrid_members:4\r\ngrid_moving:1\r\n"`,
			`[["GRID.MEMBERS"]]`:    "[" + strings.Join(members, ",") + "]",
			`[["GRID.PARTITIONS"]]`: "[" + strings.Join(partitions, ",") + "]",
		}[string(body)])
	})
	cluster := httptest.NewServer(mux)
	t.Cleanup(cluster.Close)

	b := browse(t, cluster.URL+"/#members")
	b.see("Member 4 at 192.0.2.4:6379 has failed.", "State in trouble Members 4 Replicas to move 1", "1 (this one) 192.0.2.1:6379 alive 11 of 24 z1 1.2.3", "4 192.0.2.4:6379 failed 0 of 24")
	for class, want := range map[string]string{"leader": "11,11,10,0", "replica": "21,22,21,32", "moving": "1,1,0,1"} {
		if got := b.text(`[...document.querySelectorAll(".partitions")].map((row) => row.querySelectorAll(".` + class + `").length).join()`); got != want {
			t.Errorf("squares of the class %s, by member: got %s, want %s", class, got, want)
		}
	}
	b.photograph("members")
}
