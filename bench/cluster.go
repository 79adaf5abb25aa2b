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
		if members = append(members, s); len(members) == 1 {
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

// startReplicated returns the primary of two replicas. All three sync every write.
func (b *bench) startReplicated(program rig.Program) *rig.Server {
	flags := []string{"--save", "", "--appendonly", "yes", "--appendfsync", "always", "--repl-diskless-sync-delay", "0"}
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
	b.nearReads()
}

func (b *bench) replicatedWrites() {
	const pipeline = 16
	whole, spread := goal{"SET, three nodes", perSecond}, goal{"SET, three nodes, spread tenant", perSecond}
	forwarded := goal{"SET, three nodes, through a follower", perSecond}
	if !b.wants(whole, forwarded, spread) {
		return
	}
	// Like a Raft commit, WAIT 1 needs two copies of the three.
	var batch strings.Builder
	for i := range pipeline {
		fmt.Fprintf(&batch, "SET key:%04d<0> %s;", i, value)
	}
	waited := load.Work{Request: batch.String() + "WAIT 1 0", Draw: load.Uniform(million / pipeline),
		Reply: load.Series(load.Times(pipeline, load.OK), load.AnyOf(load.Exactly(":1\r\n"), load.Exactly(":2\r\n")))}
	var peers []contender
	for _, program := range b.programs[1:] {
		primary := b.startReplicated(program)
		peers = append(peers, single(program.Name, func() float64 { return pipeline * rate(primary, waited) }))
	}
	through := func(s *rig.Server, g goal) {
		gridis := single("Gridis", func() float64 { return rate(s, set(million, pipeline, value)) })
		b.compare(*rounds, append([]contender{gridis}, peers...), g)
	}
	members := b.startCluster()
	through(members[0], whole)
	through(members[1], forwarded)
	if b.wants(spread) {
		through(b.startCluster("--placement", "spread")[0], spread)
	}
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
