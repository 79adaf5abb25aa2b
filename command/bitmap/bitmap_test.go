package bitmap_test

import (
	"runtime"
	"testing"

	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/store"
)

// byteLog counts the bytes of the values that are logged.
type byteLog struct{ bytes int }

func (*byteLog) Recording() bool { return true }

func (l *byteLog) Append(_ *store.Tx, changes []store.Change) *store.Commit {
	for _, c := range changes {
		l.bytes += len(c.Value)
	}
	return nil
}

func TestAWriteToALongStringCopiesAndLogsOnlyItsBytes(t *testing.T) {
	log := new(byteLog)
	c := commandtest.StartWith(t, engine.Options{Log: log}).Connect()
	c.Expect("SETBIT wide 134217727 1", "0")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c.Expect("SETBIT wide 70000000 1", "0")
	c.Expect("SETBIT wide 70000000 1", "1")
	c.Expect("BITFIELD wide INCRBY i64 7 -1", "[-1]")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; log.bytes != 1+1+9 || allocated > 1<<20 {
		t.Errorf("the writes logged %d bytes and allocated %d", log.bytes, allocated)
	}
	c.Expect("BITCOUNT wide", "66")
	c.Expect("BITPOS wide 1 9", "70000000")
}
