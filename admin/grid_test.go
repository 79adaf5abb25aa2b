package admin

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"gridis/engine"
	"gridis/instance"
	"gridis/persist"
	"gridis/session"
)

type clusterWith struct {
	instance.Cluster
	instance.Saver
	status instance.GridStatus
}

func (c *clusterWith) Status() instance.GridStatus { return c.status }
func (*clusterWith) Trouble() *persist.Trouble     { return nil }

func TestAMemberIsReadyOnceEveryPartitionIsLed(t *testing.T) {
	cluster := &clusterWith{status: instance.GridStatus{
		Members:    []instance.MemberStatus{{ID: 7, Address: "192.0.2.7:6379", State: "alive"}},
		Partitions: []instance.PartitionStatus{{}, {Leader: 7, Term: 2, Replicas: []uint64{7, 8, 9}, Keys: 40, Commit: 6, Applied: 5, Stuck: true}},
	}}
	s := &Server{sessions: &session.Registry{Engine: &engine.Engine{Instance: &instance.Instance{Cluster: cluster, Saver: cluster}}}}
	if reason := s.whyUnready(); !strings.Contains(reason, "partition") || s.whyDead() != "" {
		t.Errorf("a member of a broken cluster must be alive and not ready; its reason is %q", reason)
	}
	cluster.status.Healthy = true
	if s.whyUnready() != "" {
		t.Error(s.whyUnready())
	}

	cluster.status.Hung = true
	if !strings.Contains(s.whyDead(), "stuck") {
		t.Errorf("a member that is hung must ask for a restart; its reason is %q", s.whyDead())
	}

	registry, page := prometheus.NewRegistry(), httptest.NewRecorder()
	registry.MustRegister(collector(s.measureGrid))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	for _, want := range []string{
		`grid_healthy 1`, `member_info{address="192.0.2.7:6379",member="7",state="alive"} 1`,
		`partition_leader{partition="0"} 0`, `partition_leader{partition="1"} 7`, `partition_term{partition="1"} 2`,
		`partition_replicas{partition="1"} 3`, `partition_keys{partition="1"} 40`, `partition_stuck{partition="1"} 1`,
		`partition_commit_index{partition="1"} 6`, `partition_applied_index{partition="1"} 5`,
	} {
		if !strings.Contains(page.Body.String(), "\ngridis_"+want+"\n") {
			t.Errorf("no %s in:\n%s", want, page.Body)
		}
	}
}
