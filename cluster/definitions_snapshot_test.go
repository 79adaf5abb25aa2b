package cluster_test

import (
	"bytes"
	"testing"
	"time"

	"gridis/cluster/clustertest"
)

func TestNoMemberKeepsTheDefinitionsOfADroppedTenant(t *testing.T) {
	withGrid(t, 3, "--requirepass p", func(t *testing.T, g *clustertest.Grid) {
		for _, name := range []string{"staying", "leaving"} {
			createTenant(t, g, name, "")
		}
		for _, name := range []string{"default", "staying", "leaving"} {
			login(g, 1, name).Expect(`PROCESSOR.DEPLOY p "return 'code of `+name+`'"`, "1")
		}
		login(g, 1, "default").Expect("TENANT.DROP leaving", "+OK")
		time.Sleep(time.Second)
		for number := 1; number <= 3; number++ {
			snapshot := g.Member(number).Node.DefinitionsSnapshot()
			for name, want := range map[string]bool{"default": true, "staying": true, "leaving": false} {
				if has := bytes.Contains(snapshot, []byte("code of "+name)); has != want {
					t.Errorf("that member %d has the code of %s is %t", number, name, has)
				}
			}
		}
	})
}
