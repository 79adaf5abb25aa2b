package sweep_test

import (
	"slices"
	"strings"
	"testing"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/engine"
	"gridis/persist/disk"
	"gridis/store"
)

// A setup is what the clients talk to.
type setup struct {
	name                         string
	clustered, spread, nearCache bool
}

var (
	oneNode = &setup{name: "one node"}
	setups  = []*setup{
		oneNode,
		{name: "whole", clustered: true},
		{name: "whole with near cache", clustered: true, nearCache: true},
		{name: "spread", clustered: true, spread: true},
		{name: "spread with near cache", clustered: true, spread: true, nearCache: true},
	}
)

const password = "password"

// library is what $library stands for in a sample.
const library = `#!lua name=tools
redis.register_function('bump', function(keys) return redis.call('INCR', keys[1]) end)
redis.register_function{function_name='peek', callback=function(keys) return redis.call('GET', keys[1]) end, flags={'no-writes'}}`

// definitions are there for every sample. The keyset "all" gives a map event for any change.
var definitions = [][]string{
	{"CONFIG", "SET", "notify-keyspace-events", "KAmnoc"},
	{"KEYSET.CREATE", "all", "<name:rest>"},
	{"KEYSET.CREATE", "items", "item:<id>", "INDEX", "kind"},
	{"KEYSET.CREATE", "leases", "lease:<id>", "EXPIRY", "ACCESSED", "100000"},
	{"FUNCTION", "LOAD", library},
	{"PROCESSOR.DEPLOY", "add", "local n = (entry:get('price') or 0) + ARGV[1] entry:set('price', n) if n > 100 then error('too dear') end return n"},
	strings.Fields("ACL SETUSER restricted on >" + password + " ~? ~w? ~{t}* ~padding ~item:* ~lease:* ~note:* ~book:* &news &local &o* &__* +@all"),
	strings.Fields("ACL SETUSER narrow on >" + password + " ~? ~{t}? ~{t}padding ~item:? ~item:{t}? &* +@all -append"),
}

var subscriptions = [][]string{
	{"CLIENT", "TRACKING", "ON", "BCAST"},
	{"PSUBSCRIBE", "__keyspace@*"},
	{"PSUBSCRIBE", "__timer__:*"},
	{"SUBSCRIBE", "__map__:all"},
	{"SUBSCRIBE", `__map__:items:{"price":{"$gt":10}}`},
	{"SUBSCRIBE", "news"},
	{"SSUBSCRIBE", "local"},
}

// A world is a setup that is running. It serves many samples, and is emptied after each.
type world struct {
	t *testing.T
	// The caller talks to entry, and the other clients to bystander. In a cluster, neither leads the hash tag.
	entry, bystander *commandtest.Server
	// inspector makes and reads the data through entry, and so through its near cache.
	inspector *commandtest.Conn
	listener  *client
}

func (s *setup) start(t *testing.T) *world {
	w := &world{t: t}
	flags := []string{"--requirepass", password}
	if s.clustered {
		w.entry, w.bystander = s.startCluster(t, flags)
	} else {
		dir, err := disk.OpenLocked(commandtest.QuickDir(t))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = dir.Close() })
		w.entry = commandtest.StartWith(t, engine.Options{Dir: dir}, flags...)
		w.bystander = w.entry
	}
	w.inspector = w.entry.Connect()
	w.must(w.inspector.Do, "HELLO", "3", "AUTH", "default", password)
	for _, words := range definitions {
		w.must(w.inspector.Do, words...)
	}
	w.listener = w.logIn(w.bystander, direct)
	for _, words := range subscriptions {
		w.must(w.listener.do, words...)
	}
	return w
}

func (s *setup) startCluster(t *testing.T, flags []string) (entry, bystander *commandtest.Server) {
	if s.spread {
		flags = append(flags, "--placement", "spread")
	}
	if s.nearCache {
		flags = append(flags, "--near-cache", "16mb")
	}
	grid := clustertest.StartIn(t, commandtest.QuickDir(t), 3, flags...)
	followers := slices.DeleteFunc([]*clustertest.Member{grid.Member(1), grid.Member(2), grid.Member(3)}, func(m *clustertest.Member) bool {
		return m.Engine.Tenants.Default().Store.Led().Covers(store.ShardOf([]byte(tag)))
	})
	if len(followers) != 2 {
		t.Fatalf("%d of three members do not lead %s", len(followers), tag)
	}
	return followers[0].Server, followers[1].Server
}
