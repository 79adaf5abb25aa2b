package catalog_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
)

const (
	aggregateNumbers = "FT.AGGREGATE numbers * SORTBY 1 @n MAX 100 WITHCURSOR COUNT 2"
	noCursor         = "-ERR Cursor not found"
)

func addNumbers(c *commandtest.Conn) {
	c.Expect("FT.CREATE numbers PREFIX 1 n: SCHEMA n NUMERIC", "+OK")
	for n := range 9 {
		c.Expect(fmt.Sprintf("HSET n:%d n %d", n, n), "1")
	}
}

// openCursor takes the first page of the numbers, and returns the cursor's ID.
func openCursor(t *testing.T, c *commandtest.Conn, options string) string {
	t.Helper()
	reply := c.Do(strings.Fields(aggregateNumbers + " " + options)...)
	if got := commandtest.Render(reply); !commandtest.Matches(`[[9, ["n", "0"], ["n", "1"]], …]`, got) {
		t.Fatal(got)
	}
	return string(reply.Items[1].Text)
}

// checkCursors opens cursors on one connection, and uses them on it and on another.
func checkCursors(t *testing.T, opener, other *commandtest.Conn) {
	t.Helper()
	id := openCursor(t, opener, "")
	read := "FT.CURSOR READ numbers " + id
	other.Expect(read, `[[9, ["n", "2"], ["n", "3"]], `+id+`]`)
	opener.Expect(read+" COUNT 1", `[[9, ["n", "4"]], `+id+`]`)
	other.Expect(read, `[[9, ["n", "5"]], `+id+`]`)
	other.Expect(read+" COUNT 3", `[[9, ["n", "6"], ["n", "7"], ["n", "8"]], 0]`)
	other.Expect(read, noCursor)

	id = openCursor(t, opener, "")
	other.Expect("FT.CURSOR DEL numbers "+id, "+OK")
	opener.Expect("FT.CURSOR READ numbers "+id, noCursor)
}

func TestACursorIsReadThroughAnyMember(t *testing.T) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError))
	for _, placement := range []string{"whole", "spread"} {
		t.Run(placement, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				grid := clustertest.Start(t, 3, "--placement", placement)
				conns := []*commandtest.Conn{grid.Member(1).Connect(), grid.Member(2).Connect(), grid.Member(3).Connect()}
				addNumbers(conns[0])
				for i, opener := range conns {
					checkCursors(t, opener, conns[(i+1)%len(conns)])
				}
				id := openCursor(t, conns[1], "")
				conns[2].Do("HELLO", "3")
				conns[2].Expect("FT.CURSOR READ numbers "+id+" COUNT 9", `[{…{"extra_attributes": {"n": "8"}, "values": []}], "total_results": 9, "warning": []}, 0]`)
				for i := range conns {
					if left := grid.Member(i + 1).Engine.Tenants.Default().Cursors.Bytes(); left != 0 {
						t.Errorf("member %d still has %d bytes of cursors", i+1, left)
					}
				}
			})
		})
	}
}

func TestACursorKeepsItsRowsForItsUser(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		s := commandtest.Start(t)
		c, other := s.Connect(), s.Connect()
		addNumbers(c)
		checkCursors(t, c, other)

		id := openCursor(t, c, "")
		c.Expect("ACL SETUSER ann on >secret ~* +@all", "+OK")
		other.Expect("AUTH ann secret", "+OK")
		other.Expect("FT.CURSOR READ numbers "+id, noCursor)
		c.Expect("DEL n:2", "1")
		c.Expect("FT.ALIASADD digits numbers", "+OK")
		c.Expect("FT.CURSOR READ digits "+id, `[[9, ["n", "2"], ["n", "3"]], `+id+`]`)
	})
}

func TestACursorEndsWhenIdleOrWithItsIndex(t *testing.T) {
	commandtest.WithFakeClock(t, func(t *testing.T) {
		c := commandtest.Start(t).Connect()
		holdsMemory := func() bool { return !strings.Contains(string(c.Do("INFO", "memory").Text), "mem_cursors:0\r") }
		addNumbers(c)
		brief := openCursor(t, c, "MAXIDLE 1000")
		openCursor(t, c, "")
		time.Sleep(10 * time.Second)
		c.Expect("FT.CURSOR READ numbers "+brief, noCursor)
		if !holdsMemory() {
			t.Error("the other cursor has ended too")
		}
		c.Expect("FT.DROPINDEX numbers", "+OK")
		time.Sleep(10 * time.Second)
		if holdsMemory() {
			t.Error("a cursor has outlived its index")
		}
	})
}
