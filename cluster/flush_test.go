package cluster_test

import (
	"strings"
	"testing"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
)

func TestAFlushOfEveryPartitionIsOneEvent(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		c.Expect("KEYSET.CREATE ks k:* JOURNAL 1mb", "+OK")
		c.Expect("FLUSHDB", "+OK")
		if events := commandtest.Render(c.Do("EVENTS.READ", "__map__:ks", "0")); strings.Count(events, `"cleared"`) != 1 {
			t.Error(events)
		}
	})
}
