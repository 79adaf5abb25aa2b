package consensus

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"gridis/persist/disk/disktest"
)

// absent is Peers that are never reached.
type absent struct{ Peers }

func (absent) Send(uint64, []byte) bool { return false }

func TestAPowerCutTakesBackNoConfigurationThatWasInForce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := disktest.New(nil)
		if err := Bootstrap(dir, 1, [][]uint64{{1}}, func(int, func([]byte) error) error { return nil }); err != nil {
			t.Fatal(err)
		}
		mr, _, err := openNotebook(dir)
		if err != nil {
			t.Fatal(err)
		}
		mr.options.Peers = absent{}
		mr.Start()
		defer mr.Close()
		mr.Group(0).SetLayout(Layout{Voters: []uint64{1}, Learners: []uint64{2}})
		for len(mr.Group(0).Status().ConfState.Learners) == 0 {
			time.Sleep(tick)
		}
		for seed := range uint64(20) {
			found, _, err := scan(dir.PowerCut(rand.New(rand.NewPCG(seed, 0))), 1)
			if err != nil || len(found[0].committed.confState.Learners) != 1 {
				t.Fatalf("after a power cut the configuration is %+v (%v)", found[0].committed.confState, err)
			}
		}
	})
}
