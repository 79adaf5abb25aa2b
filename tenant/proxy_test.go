package tenant

import (
	"testing"
	"testing/synctest"
	"time"

	"gridis/store"
	"gridis/tenant/fence"
)

func TestTimePassesWhileAReleaseWaitsForALapsedReservation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		owner, key := newWorld(t).Default(), []byte("k")
		release := owner.reserve(0, [][]byte{key}, 1)
		go func() {
			_ = owner.NewTx(Background{}).Run(store.ShardOf(key), func() { time.Sleep(2 * reservationLife) })
		}()
		time.Sleep(reservationLife + time.Millisecond)
		release()
		if owner.Fences.Holds(fence.Reservation, key) {
			t.Error("the key is still reserved")
		}
	})
}
