package cluster_test

import (
	"testing"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/engine"
)

func TestAFounderAnswersLoadingWhileItImports(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		g := clustertest.Start(t, 0)
		founder := g.StartFilling(1, func(engine *engine.Engine) error {
			commandtest.ExpectLoading(t, engine)
			return nil
		})
		founder.Connect().Expect("INCR k", "1")
	})
}
