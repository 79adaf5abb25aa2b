package export

import (
	"testing"
	"testing/synctest"
	"time"

	"gridis/store"
	"gridis/store/replay"
)

func TestTimePassesWhileAnEndWaitsForAStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data := store.New(store.Options{})
		defer data.Close()
		var exports Set
		tx := data.NewTx(replay.Pacer{})
		_ = tx.Replay(store.AllShards, func() error {
			e := tx.Find([]byte("k"))
			e.Put([]byte("v"), 0)
			return nil
		})
		_ = tx.Lock(store.AllShards, nil)
		exports.Begin(tx, "id", store.AllShards, Options{}, false, func(int) bool { return true })
		x, _ := exports.Find("id", store.AllShards)
		go func() {
			if _, err := x.Next(Keys, 0); err != nil {
				t.Error(err)
			}
		}()
		synctest.Wait()
		time.AfterFunc(time.Second, tx.Unlock)
		exports.End("id")
		if _, err := x.Next(Keys, 1); err != errLost {
			t.Errorf("after its end, the copy gave %v", err)
		}
	})
}
