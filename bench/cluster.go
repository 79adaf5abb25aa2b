//go:build linux

package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gridis/bench/load"
	"gridis/bench/rig"
)

// startCluster returns three members, of which the first leads a whole default tenant.
func (b *bench) startCluster(flags ...string) (members []*rig.Server) {
	joining := []string{"--cluster-init"}
	for range 3 {
		peerPort := strconv.Itoa(must(rig.FreePort()))
		s := b.startGridis(slices.Concat(joining, flags, []string{"--cluster-secret", "a secret for the benchmark", "--cluster-port", peerPort})...)
		members = append(members, s)
		if len(members) == 1 {
			joining = []string{"--cluster-join", s.Address() + "@" + peerPort}
		}
	}
	await("the cluster to settle", func() bool {
		return !slices.ContainsFunc(members, func(s *rig.Server) bool {
			grid := must(s.Info("grid"))
			led, _ := strconv.Atoi(grid["grid_partitions_led"])
			return grid["grid_state"] != "ok" || grid["grid_members"] != "3" || grid["grid_moving"] != "0" || led < 10
		})
	})
	leader := rig.Field(must(members[0].Do("GRID.PARTITIONS")).Items[0], "leader").N
	i := slices.IndexFunc(members, func(s *rig.Server) bool { return must(s.Info("grid"))["grid_member"] == fmt.Sprint(leader) })
	expect(i >= 0, "partition 0 has no leader")
	members[0], members[i] = members[i], members[0]
	return members
}

// startReplicated returns the primary of two replicas, which all have some settings for their disks.
func (b *bench) startReplicated(program rig.Program, settings ...string) *rig.Server {
	flags := append([]string{"--save", "", "--repl-diskless-sync-delay", "0"}, settings...)
	primary := b.start(program, flags...)
	for range 2 {
		replica := b.start(program, slices.Concat(flags, []string{"--replicaof", "127.0.0.1", strconv.Itoa(primary.Port)})...)
		awaitInfo(replica, "replication", "master_link_status", "up")
	}
	return primary
}

func clusterRows(b *bench) {
	b.shareCores()
	b.replicatedWrites()
	b.discardServers()
	b.transfers()
	b.discardServers()
	b.nearReads()
}

// setsInTurn is one batch of SETs, whose keys take some hash tags in turn.
func setsInTurn(pipeline int, tags ...string) string {
	sets := make([]string, pipeline)
	for i := range sets {
		sets[i] = fmt.Sprintf("SET %s%04d<0> %s", tags[i%len(tags)], i, value)
	}
	return strings.Join(sets, ";")
}

func (b *bench) replicatedWrites() {
	const pipeline = 16
	whole, forwarded := goal{"SET, three nodes", perSecond}, goal{"SET, three nodes, through a follower", perSecond}
	lossy, spread := goal{"SET, three nodes, beside asynchronous replicas", perSecond}, goal{"SET, three nodes, spread tenant", perSecond}
	inTwo, inFour := goal{"SET, three nodes, over 2 partitions", perSecond}, goal{"SET, three nodes, over 4 partitions", perSecond}
	if !b.wants(whole, forwarded, lossy, spread, inTwo, inFour) {
		return
	}
	batches, sets := load.Uniform(million/pipeline), set(million, pipeline, value)
	// Like a Raft commit, WAIT 1 needs two copies of the three.
	waited := load.Work{Request: setsInTurn(pipeline, "key:") + ";WAIT 1 0", Draw: batches,
		Reply: load.Series(load.Times(pipeline, load.OK), load.AnyOf(load.Exactly(":1\r\n"), load.Exactly(":2\r\n")))}
	var peers, asynchronous []contender
	for _, program := range b.programs[1:] {
		syncing, plain := b.startReplicated(program, "--appendonly", "yes", "--appendfsync", "always"), b.startReplicated(program)
		peers = append(peers, single(program.Name, func() float64 { return pipeline * rate(syncing, waited) }))
		asynchronous = append(asynchronous, single(program.Name, func() float64 { return rate(plain, sets) }))
	}
	beside := func(others []contender, g goal, measure func() float64) {
		b.compare(*rounds, append([]contender{single("Gridis", measure)}, others...), g)
	}
	members := b.startCluster()
	beside(peers, whole, func() float64 { return rate(members[0], sets) })
	beside(peers, forwarded, func() float64 { return rate(members[1], sets) })
	beside(asynchronous, lossy, func() float64 { return rate(members[0], sets) })
	if !b.wants(spread, inTwo, inFour) {
		return
	}
	entry := b.startCluster("--placement", "spread")[0]
	over := func(tags ...string) func() float64 {
		work := load.Work{Request: setsInTurn(pipeline, tags...), Draw: batches, Reply: load.Times(pipeline, load.OK)}
		return func() float64 { return pipeline * rate(entry, work) }
	}
	beside(peers, inTwo, over("{a}:", "{b}:"))
	beside(peers, inFour, over("{a}:", "{b}:", "{c}:", "{d}:"))
	beside(peers, spread, func() float64 { return rate(entry, sets) })
}

// transfers change two of 100,000 accounts of a spread tenant together. Both rise, so that the replies need no sign.
func (b *bench) transfers() {
	g := goal{"Transfers across partitions", perSecond}
	if !b.wants(g) {
		return
	}
	entry := b.startCluster("--placement", "spread")[0]
	between := func(name, from, to string) contender {
		work := load.Work{
			Request: "MULTI;INCRBY " + from + " 1;INCRBY " + to + " 1;EXEC", Draw: load.Uniform(smallKeys, smallKeys),
			Reply: load.Series(load.OK, load.Times(2, load.Exactly("+QUEUED\r\n")), load.Array(2, load.Integer)),
		}
		return single(name, func() float64 { return rate(entry, work) })
	}
	b.compare(*rounds, []contender{between("Gridis", "a:<0>", "a:<1>"), between("within one", "{<0>}a", "{<0>}b")}, g)
}

func (b *bench) nearReads() {
	alone, off := goal{"Near cache GET, beside a single node", perSecond}, goal{"Near cache GET, beside no cache", perSecond}
	if !b.wants(alone, off) {
		return
	}
	reads := get(smallKeys, 16, value)
	reader := func(name string, s *rig.Server) contender {
		stringsOf(smallKeys, value).fill(s)
		(&dataset{smallKeys, 3 * smallKeys, reads.Request, reads.Reply}).fill(s)
		return single(name, func() float64 { return rate(s, reads) })
	}
	follower := b.startCluster("--near-cache", "256mb")[1]
	cached := reader("Gridis", follower)
	hits := must(strconv.Atoi(must(follower.Info("grid"))["near_cache_hits"]))
	expect(hits >= smallKeys, "the near cache has answered under a third of the reads that were to warm it")
	b.compare(*rounds, []contender{cached, reader("single node", b.startGridis())}, alone)
	b.compare(*rounds, []contender{cached, reader("no cache", b.startCluster()[1])}, off)
}
