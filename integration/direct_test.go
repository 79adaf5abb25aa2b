package integration

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
)

// A lap sets keys all over the cluster to a value, and reads them back.
type lap func(ctx context.Context, value string) error

const lapKeys = 64

func lapOf(name string, setAndGet func(ctx context.Context, key, value string) (string, error)) lap {
	return func(ctx context.Context, value string) error {
		for i := range lapKeys {
			if got, err := setAndGet(ctx, fmt.Sprint(name, ":", i), value); err != nil || got != value {
				return errors.Join(err, fmt.Errorf("%s read %q after writing %q", name, got, value))
			}
		}
		return nil
	}
}

func goRedisLap(c redis.UniversalClient) lap {
	return lapOf("go-redis", func(ctx context.Context, key, value string) (string, error) {
		if err := c.Set(ctx, key, value, 0).Err(); err != nil {
			return "", err
		}
		return c.Get(ctx, key).Result()
	})
}

func rueidisLap(t *testing.T, port int) lap {
	c, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{local(port)}, Password: gridPassword})
	if err != nil || c.Mode() != rueidis.ClientModeCluster {
		t.Fatalf("rueidis did not find a cluster: %v", err)
	}
	t.Cleanup(c.Close)
	return lapOf("rueidis", func(ctx context.Context, key, value string) (string, error) {
		if err := c.Do(ctx, c.B().Set().Key(key).Value(value).Build()).Error(); err != nil {
			return "", err
		}
		return c.Do(ctx, c.B().Get().Key(key).Build()).ToString()
	})
}

func redisCLILap(port int) lap {
	return func(ctx context.Context, value string) error {
		var script strings.Builder
		for i := range lapKeys {
			fmt.Fprintf(&script, "SET cli:%d %s\nGET cli:%[1]d\n", i, value)
		}
		cli := exec.CommandContext(ctx, "redis-cli", "-c", "-p", strconv.Itoa(port), "-a", gridPassword)
		cli.Stdin = strings.NewReader(script.String())
		output, err := cli.Output()
		if strings.Count(string(output), "\n"+value+"\n") != lapKeys {
			return errors.Join(err, fmt.Errorf("redis-cli printed %s", output))
		}
		return nil
	}
}

func ioredisLap(t *testing.T, port int) lap {
	return programLap(t, "node", "bullmq/cluster.js", strconv.Itoa(port), gridPassword, strconv.Itoa(lapKeys))
}

// programLap starts a program that does a lap for each line of its input, and then prints "ok".
func programLap(t *testing.T, interpreter string, args ...string) lap {
	program := exec.CommandContext(t.Context(), interpreter, args...)
	program.Stderr = os.Stderr
	values, _ := program.StdinPipe() // these fail only after Start
	output, _ := program.StdoutPipe()
	if err := program.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = program.Wait() })
	outcomes := bufio.NewScanner(output)
	return func(_ context.Context, value string) error {
		if _, err := fmt.Fprintln(values, value); err != nil || !outcomes.Scan() || outcomes.Text() != "ok" {
			return errors.Join(err, fmt.Errorf("%s: %s", args[0], outcomes.Text()))
		}
		return nil
	}
}

func TestClientsOfRedisClusterFollowAFailoverAndARebalance(t *testing.T) {
	t.Parallel()
	g := startGrid(t, 3, "--placement", "spread", "--cluster-request-time", "30000")
	entry, victim := g.nodes[0], g.nodes[1]
	c := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{local(entry.direct)}, Password: gridPassword})
	defer c.Close()
	laps := []lap{goRedisLap(c), rueidisLap(t, entry.direct)}
	if *withRedis {
		laps = append(laps, redisCLILap(entry.direct))
	}
	if *withNode {
		laps = append(laps, ioredisLap(t, entry.direct))
	}
	serial := 0
	runAll := func(ctx context.Context) (err error) {
		for _, run := range laps {
			serial++
			err = errors.Join(err, run(ctx, fmt.Sprint("lap", serial)))
		}
		return err
	}
	mustRunAll := func() {
		t.Helper()
		if err := runAll(t.Context()); err != nil {
			t.Fatal(err)
		}
	}

	mustRunAll()
	expectEachToCoverItsOwn(t, c, int64(len(laps)*lapKeys))
	victim.kill()
	g.await("the clients to find the new leaders", func(ctx context.Context) bool { return runAll(ctx) == nil })
	victim.start()
	newcomer := g.add().start()
	g.await("the newcomer to have its share", func(ctx context.Context) bool {
		mustRunAll()
		info := newcomer.operator.InfoMap(ctx, "grid")
		return info.Item("Grid", "grid_moving") == "0" && info.Item("Grid", "grid_partitions_led") == "8"
	})
	mustRunAll()
	do(t, c, "KEYSET.ADD", "note:<id>", `{"id":1}`)
	if count := do(t, c, "KEYSET.COUNT", "go-redis:<n>", "ALL").Val(); count != int64(lapKeys) {
		t.Errorf("a query found %v keys", count)
	}
}

func expectEachToCoverItsOwn(t *testing.T, c *redis.ClusterClient, keys int64) {
	var scanned, redirected atomic.Int64
	err := c.ForEachMaster(t.Context(), func(ctx context.Context, master *redis.Client) error {
		if redis.HasErrorPrefix(master.Get(ctx, "key").Err(), "MOVED 12539 ") {
			redirected.Add(1)
		}
		page := master.Scan(ctx, 0, "", 10).Iterator()
		for range page.Vals(ctx) {
			scanned.Add(1)
		}
		return page.Err()
	})
	if size := c.DBSize(t.Context()).Val(); err != nil || size != keys || scanned.Load() != keys || redirected.Load() != 2 {
		t.Errorf("of %d keys, DBSIZE counted %d and SCAN %d; %d members redirected; error %v", keys, size, scanned.Load(), redirected.Load(), err)
	}
}

func TestEachMasterAnswersForItsOwnShare(t *testing.T) {
	t.Parallel()
	g := startGrid(t, 3, "--placement", "spread")
	do(t, g.nodes[0].operator, "TENANT.CREATE", "whole", "PASSWORD", gridPassword, "PLACEMENT", "WHOLE")
	for _, user := range []string{"default", "whole"} {
		var all masters
		for _, n := range g.nodes {
			all = append(all, redis.NewClient(&redis.Options{Addr: local(n.direct), Username: user, Password: gridPassword}))
			defer all[len(all)-1].Close()
		}
		t.Run(user, func(t *testing.T) {
			all.expectSubscribersOnce(t)
			all.expectLibrariesToChangeThroughEach(t)
			all.expectKeysOnce(t, g.nodes[0].client(user))
		})
	}
	if *withExamples {
		if output, err := exec.Command("python3", "testdata/cluster.py", strconv.Itoa(g.nodes[0].direct), gridPassword).CombinedOutput(); err != nil {
			t.Errorf("redis-py: %v: %s", err, output)
		}
	}
}

type masters []*redis.Client

// expectSum adds up a number from each master's reply. number may be nil for a reply that is one.
func (all masters) expectSum(t *testing.T, want int64, number func(reply any) int64, words ...any) {
	t.Helper()
	var sum int64
	for _, m := range all {
		if reply := do(t, m, words...).Val(); number == nil {
			sum += reply.(int64)
		} else {
			sum += number(reply)
		}
	}
	if sum != want {
		t.Errorf("%v adds up to %d, not %d", words, sum, want)
	}
}

func length(reply any) int64 { return int64(len(reply.([]any))) }

func numberAfter(label string) func(any) int64 {
	return func(reply any) (n int64) {
		_, rest, _ := strings.Cut(fmt.Sprint(reply), label)
		_, _ = fmt.Sscanf(rest, "%d", &n) // what is absent is 0
		return n
	}
}

func (all masters) expectSubscribersOnce(t *testing.T) {
	for _, listener := range []*redis.PubSub{all[1].SSubscribe(t.Context(), "news"), all[1].Subscribe(t.Context(), "news"), all[2].PSubscribe(t.Context(), "n*")} {
		defer listener.Close()
		if _, err := listener.Receive(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	all.expectSum(t, 1, numberAfter("news "), "PUBSUB", "SHARDNUMSUB", "news")
	all.expectSum(t, 1, numberAfter("news "), "PUBSUB", "NUMSUB", "news")
	all.expectSum(t, 1, length, "PUBSUB", "SHARDCHANNELS")
	all.expectSum(t, 1, nil, "PUBSUB", "NUMPAT")
	all.expectSum(t, 1, numberAfter("pubsub_channels:"), "INFO", "stats")
}

func (all masters) expectLibrariesToChangeThroughEach(t *testing.T) {
	succeeds := func(words ...any) {
		t.Helper()
		for _, want := range []int32{3, 0} {
			var succeeded atomic.Int32
			var calls sync.WaitGroup
			for _, m := range all {
				calls.Go(func() {
					if m.Do(t.Context(), words...).Err() == nil {
						succeeded.Add(1)
					}
				})
			}
			calls.Wait()
			if succeeded.Load() != want {
				t.Errorf("%v succeeded on %d masters, not %d", words[:2], succeeded.Load(), want)
			}
		}
	}
	succeeds("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() return 7 end)")
	payload := do(t, all[0], "FUNCTION", "DUMP").Val()
	succeeds("FUNCTION", "DELETE", "lib")
	succeeds("FUNCTION", "RESTORE", payload)
	succeeds("FUNCTION", "DELETE", "lib")
}

func (all masters) expectKeysOnce(t *testing.T, main *redis.Client) {
	const keys = 100
	for i := range keys {
		do(t, main, "SET", i, "v")
	}
	all.expectSum(t, keys, numberAfter("db0:keys="), "INFO", "keyspace")
	all.expectSum(t, keys, numberAfter("keys.count:"), "MEMORY", "STATS")
	all.expectSum(t, keys, length, "KEYS", "*")
	do(t, main, "MSET", "{a}1", "v", "{a}2", "v", "{a}3", "v")
	all.expectSum(t, 2, length, "CLUSTER", "GETKEYSINSLOT", 15495, 2)
	all.expectSum(t, 3, length, "CLUSTER", "GETKEYSINSLOT", 15495, 10)
	for _, m := range all {
		do(t, m, "CONFIG", "RESETSTAT")
	}
	all.expectSum(t, 0, numberAfter("cmdstat_keys:calls="), "INFO", "commandstats")
	for _, m := range all {
		left := main.DBSize(t.Context()).Val() - m.DBSize(t.Context()).Val()
		do(t, m, "FLUSHALL")
		all.expectSum(t, left, nil, "DBSIZE")
	}
	all.expectSum(t, 0, nil, "DBSIZE")
}
