package persist_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/persist/disk"
	"gridis/persist/disk/disktest"
	"gridis/resp"
)

const misconf = "-MISCONF …"

var largeValue = strings.Repeat("x", 64<<10)

// fillUp writes until that is refused, and returns the keys that were not.
func fillUp(t *testing.T, c *commandtest.Conn) (keys []string) {
	t.Helper()
	for len(keys) < 1000 {
		key := fmt.Sprint("key:", len(keys))
		if reply := c.Do("SET", key, largeValue); reply.Type == resp.TypeError {
			c.Expect("SET more data", misconf)
			return keys
		}
		keys = append(keys, key)
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("the disk never filled")
	return nil
}

func TestAFullDiskCanBeFreed(t *testing.T) {
	for name, free := range map[string]func(operator, hog *commandtest.Conn, keys []string){
		"FLUSHALL":    func(_, hog *commandtest.Conn, _ []string) { hog.Expect("FLUSHALL", "+OK") },
		"TENANT.DROP": func(operator, _ *commandtest.Conn, _ []string) { operator.Expect("TENANT.DROP hog", "+OK") },
		"DEL": func(_, hog *commandtest.Conn, keys []string) {
			for _, key := range keys[:len(keys)*3/4] {
				hog.Expect("DEL "+key, "1")
			}
		},
		"a script": func(_, hog *commandtest.Conn, _ []string) {
			hog.Expect(`EVAL "return redis.call('SET', 'more', 'data')" 0`, misconf)
			hog.Expect(`EVAL "return redis.call('FLUSHDB')" 0`, "+OK")
		},
	} {
		for _, flags := range [][]string{{"--appendfsync", "always"}, {"--appendonly", "no", "--save", "1 1"}} {
			t.Run(name+" with "+flags[0], func(t *testing.T) {
				commandtest.WithFakeClock(t, func(t *testing.T) {
					dir := disktest.New(nil)
					dir.SetFree(8 << 20)
					s := start(t, dir, flags...)
					operator, hog := s.Connect(), s.Connect()
					run(t, operator, "CONFIG SET requirepass secret", "TENANT.CREATE hog PASSWORD hog", "SETRANGE kept 1500000 x")
					run(t, hog, "AUTH hog hog")
					keys := fillUp(t, hog)
					time.Sleep(time.Minute)
					dir.SetFree(0) // another program takes what is left
					free(operator, hog, keys)
					time.Sleep(3 * time.Second)
					operator.Expect("SET more data", "+OK")
					time.Sleep(2 * time.Second)
					after := start(t, killed(dir), flags...).Connect()
					after.Expect("AUTH secret", "+OK")
					after.Expect("STRLEN kept", "1500001")
					after.Expect("GET more", `"data"`)
				})
			})
		}
	}
}

func TestADiskThatFillsBeforeEXECRefusesAllOfIt(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		dir := disktest.New(nil)
		s := start(t, dir)
		c := s.Connect()
		run(t, c, "SET old v", "MULTI", "SET new v", "DEL old")
		dir.SetFree(0)
		s.Connect().Expect("SET last 3", "+OK") // it finds the disk full
		c.Expect("EXEC", "-EXECABORT Transaction discarded because of: MISCONF…")
		c.Expect("MGET old new", `["v", nil]`)
	})
}

func TestWhatIsAcknowledgedOnAFullDiskIsStored(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		dir := disktest.New(nil)
		c := start(t, dir).Connect()
		run(t, c, "MSET a 1 b 2")
		dir.SetFree(0)
		c.Expect("SET last 3", "+OK") // it finds the disk full, and is logged in the reserve
		c.Expect("SET more data", misconf)
		c.Expect("DEL a", "1")
		c.Expect("WAITAOF 1 0 0", "[1, 0]")
		start(t, killed(dir)).Connect().Expect("MGET a b last more", `[nil, "2", "3", nil]`)

		dir.SetFree(1 << 20)
		time.Sleep(2 * time.Second)
		c.Expect("SET more data", "+OK")
	})
}

func TestTheRoomLentToASnapshotThatFailsIsTakenBack(t *testing.T) {
	dir := disktest.New(nil)
	reserve := disk.NewReserve(dir)
	reserve.Resize(8 << 20)
	_ = reserve.Lend(func() error {
		dir.SetFree(7 << 20) // the log has grown meanwhile
		return syscall.ENOSPC
	})
	reserve.Resize(9 << 20)
	if !reserve.Short() || dir.Held() < 7<<20 {
		t.Errorf("it holds %d bytes, and short is %v", dir.Held(), reserve.Short())
	}
}
