package persist_test

import (
	"testing"

	"gridis/persist/disk/disktest"
)

func TestClaimsConstraintsAndRepliesComeBack(t *testing.T) {
	for _, last := range []string{"PING", "SAVE"} {
		dir := disktest.New(nil)
		c := connect(start(t, dir))
		run(t, c, "KEYSET.CREATE jobs job:<id> UNIQUE n COMPOUND 2 kind n", "HSET job:1 n 1", "HSET job:2 n 2", "ONCE token INCR count")
		token := string(c.Do("KEYSET.CLAIM", "jobs", "ALL", "3600000", "SORTBY", "n").Items[0].Items[2].Text)
		run(t, c, last)

		c = connect(start(t, killed(dir)))
		c.Expect("ONCE token INCR count", "1")
		c.Expect("HSET job:3 n 1", "-CONSTRAINT …")
		c.Expect("KEYSET.CLAIM jobs ALL 1000 LIMIT 2", `[["job:2", …, 1]]`)
		c.Expect("KEYSET.ACK job:1 "+token, "1")
	}
}
