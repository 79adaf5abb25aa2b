package replication_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gridis/node"
	"gridis/resp"
	"gridis/store"
)

func TestMovingInAndBack(t *testing.T) {
	eachProgram(t, func(t *testing.T, program string) {
		old := startProgram(t, program)
		old.run("ACL SETUSER mover on >secret +psync +replconf +ping\nHSETEX h PX 100000 FIELDS 1 f v\nRPUSH list a\n" + library)
		s := startWith(t, node.Options{Dir: t.TempDir(), Settings: settings{"masteruser": "mover", "masterauth": "secret"}})
		s.follow(old)
		s.catchUp(old)
		old.run("SET brief v PX 50\nCLIENT KILL TYPE replica\nRPUSH list b")
		s.catchUp(old)
		s.stop()
		old.run("RPUSH list c\nFUNCTION DELETE lib\n" + library)
		old.Expect("WAIT 1 50", "0")
		s.start()
		old.Expect("WAIT 1 0", "1")
		s.Expect("LLEN list", "3")
		s.Expect("FCALL f 0", "7")
		old.await("sync_full", "1")
		eventually(t, "the source to expire a key", func() bool { return s.Do("DBSIZE").N == 2 })

		s.run("REPLICAOF NO ONE\nRPUSH list d")
		old.follow(s)
		old.catchUp(s)
		s.run("CLIENT KILL TYPE replica\nLINSERT list BEFORE c x\nHPEXPIRE h 200000 FIELDS 1 f\nFUNCTION FLUSH")
		s.Expect("WAIT 1 0", "1")
		if s.log.count("resumed=false") != 1 || s.log.count("resumed=true") != 1 {
			t.Error("the replica did not resume")
		}
		old.run("REPLICAOF NO ONE")
		expectSame(t, old, s)
		old.Expect("FUNCTION LIST", "[]")
	})
}

func TestFollowingARedisCluster(t *testing.T) {
	eachProgram(t, func(t *testing.T, program string) {
		var nodes []*server
		var ids []string
		bus := freePort(t)
		for i, slots := range []string{"0 5000", "5001 10000", "10001 16383", ""} {
			own := bus
			if i > 0 {
				own = freePort(t)
			}
			n := startProgram(t, program, "--cluster-enabled", "yes", "--cluster-port", own, "--cluster-node-timeout", "1000")
			nodes, ids = append(nodes, n), append(ids, string(n.Do("CLUSTER", "MYID").Text))
			n.run(fmt.Sprintf("CLUSTER SET-CONFIG-EPOCH %d\nCLUSTER MEET 127.0.0.1 %s %s", i+1, nodes[0].port, bus))
			if slots != "" {
				n.run("CLUSTER ADDSLOTSRANGE " + slots)
			}
		}
		awaitCluster := func(nodes []*server) {
			for _, n := range nodes {
				eventually(t, "the cluster to be up", func() bool {
					info := string(n.Do("CLUSTER", "INFO").Text)
					return strings.Contains(info, "cluster_state:ok") && strings.Contains(info, "cluster_known_nodes:4")
				})
			}
		}
		awaitCluster(nodes)
		masters, spare := slices.Clone(nodes[:3]), nodes[3]
		spare.run("CLUSTER REPLICATE " + ids[0])
		s := startGridis(t, nil)
		write := func() {
			for i := range 200 {
				if !slices.ContainsFunc(masters, func(m *server) bool { return m.Do("RPUSH", strconv.Itoa(i), "v").Type != resp.TypeError }) {
					t.Fatalf("no master takes key %d", i)
				}
			}
		}
		expectAll := func() {
			t.Helper()
			var want []string
			for _, m := range masters {
				want = append(want, m.Dump(false)...)
			}
			slices.Sort(want)
			eventually(t, "the copy to be whole", func() bool { return s.info("master_link_status") == "up" && slices.Equal(s.Dump(false), want) })
		}
		write()
		for _, m := range masters {
			m.run(library)
		}
		s.follow(nodes[0])
		expectAll()
		s.Expect("FCALL f 0", "7")

		spare.catchUp(masters[0])
		masters[0].kill()
		spare.run("CLUSTER FAILOVER TAKEOVER")
		masters[0] = spare
		awaitCluster(masters)
		write()
		expectAll()
		if syncs := s.log.count("copying the source"); syncs != 1 {
			t.Errorf("a failover has led to %d full syncs", syncs)
		}

		const key = "{b}moved"
		slot, from, to := strconv.Itoa(store.Slot([]byte(key))), spare, masters[1]
		from.run("SET " + key + " v")
		to.run("CLUSTER SETSLOT " + slot + " IMPORTING " + ids[3])
		from.run(fmt.Sprintf("CLUSTER SETSLOT %s MIGRATING %s\nMIGRATE 127.0.0.1 %s %s 0 1000", slot, ids[1], to.port, key))
		s.await("master_link_error", "slots are moving…")
		for _, m := range []*server{to, from, masters[2]} {
			m.run("CLUSTER SETSLOT " + slot + " NODE " + ids[1])
		}
		expectAll()
		masters[2].run("FLUSHALL")
		expectAll()
	})
}
