package integration

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/redis/go-redis/v9"
)

// A workload uses one tenant through every node of a grid, and remembers what it was told.
type workload struct {
	grid    *grid
	tenant  string
	began   time.Time
	firstAt int64 // the timer's first due time
	serial  atomic.Int64
	stop    func()

	mu        sync.Mutex
	clients   map[*node]*redis.Client
	registers map[string][]porcupine.Operation
	deposits  map[string]outcome
	taken     map[string]bool
	deployed  int64
	failures  []error
}

type outcome int

const (
	acknowledged outcome = iota
	notRun
	unknown
)

const (
	tickMillis = 100
	ledgers    = 4
	lanes      = 5
)

func startWorkload(g *grid, tenant string, seed uint64) *workload {
	w := &workload{grid: g, tenant: tenant, began: time.Now(), clients: map[*node]*redis.Client{}}
	w.registers, w.deposits, w.taken = map[string][]porcupine.Operation{}, map[string]outcome{}, map[string]bool{}
	c := w.inLane(0)
	do(g.t, c, "KEYSET.CREATE", "jobs", "job:<id>", "INDEX", "kind")
	do(g.t, c, "PROCESSOR.DEPLOY", "release", "return 0")
	w.firstAt = do(g.t, c, "TIMER.SET", "tick", "EVERY", tickMillis, "MISSED", "ALL", "DO", "INCR", "ticks").Val().(int64)

	var workers sync.WaitGroup
	var stopping atomic.Bool
	luck := rand.New(rand.NewPCG(seed, 1))
	// Each worker keeps to one node, so that one that does not answer holds up no work on the others.
	work := func(lane int, step func(context.Context, *redis.Client, *rand.Rand)) {
		luck := rand.New(rand.NewPCG(luck.Uint64(), 0))
		workers.Go(func() {
			for ; !stopping.Load(); time.Sleep(time.Duration(luck.IntN(20)) * time.Millisecond) {
				step(g.t.Context(), w.inLane(lane), luck)
			}
		})
	}
	for lane := range lanes {
		work(lane, w.swap)
		work(lane, w.read)
		work(lane, w.read)
		work(lane, w.deposit)
		work(lane, w.take)
	}
	work(0, w.deploy)
	w.stop = func() { stopping.Store(true); workers.Wait() }
	g.t.Cleanup(w.stop)
	return w
}

func (w *workload) via(n *node) *redis.Client {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.clients[n] == nil {
		w.clients[n] = n.client(w.tenant)
	}
	return w.clients[n]
}

func (w *workload) inLane(lane int) *redis.Client {
	nodes := slices.DeleteFunc(w.grid.all(), func(n *node) bool { return n.shunned.Load() || *n.member.Load() == "" })
	return w.via(nodes[lane%len(nodes)])
}

// judge fails the test on an error that no fault excuses.
func (w *workload) judge(err error) outcome {
	if err == nil || errors.Is(err, redis.Nil) {
		return acknowledged
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failures = append(w.failures, err)
	failure, _ := errors.AsType[*net.OpError](err)
	_, isReply := errors.AsType[redis.Error](err)
	switch {
	case redis.HasErrorPrefix(err, "CLUSTERDOWN") || failure != nil && failure.Op == "dial":
		return notRun
	case isReply && !redis.HasErrorPrefix(err, "UNCERTAIN"):
		w.grid.t.Errorf("tenant %s was told %v", w.tenant, err)
	}
	return unknown
}

// An access reads a register, and with a value replaces it.
type access struct{ value string }

func (w *workload) swap(ctx context.Context, c *redis.Client, luck *rand.Rand) {
	value := strconv.FormatInt(w.serial.Add(1), 10)
	w.record(luck, access{value}, func(key string) (string, error) { return c.SetArgs(ctx, key, value, redis.SetArgs{Get: true}).Result() })
}

func (w *workload) read(ctx context.Context, c *redis.Client, luck *rand.Rand) {
	w.record(luck, access{}, func(key string) (string, error) { return c.Get(ctx, key).Result() })
}

// record moves on to new registers now and then, to keep their histories short.
func (w *workload) record(luck *rand.Rand, a access, send func(key string) (string, error)) {
	called := time.Since(w.began)
	key := fmt.Sprintf("register:%d:%d", called/(20*time.Second), luck.IntN(6))
	seen, err := send(key)
	op := porcupine.Operation{Input: a, Call: int64(called), Output: seen, Return: int64(time.Since(w.began))}
	switch result := w.judge(err); {
	case result == unknown && a.value != "":
		op.Output, op.Return = nil, math.MaxInt64
	case result != acknowledged:
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.registers[key] = append(w.registers[key], op)
}

// deposit's padding makes logs grow, so that they are compacted and snapshots sent.
func (w *workload) deposit(ctx context.Context, c *redis.Client, luck *rand.Rand) {
	id, ledger := strconv.FormatInt(w.serial.Add(1), 10), fmt.Sprintf("{ledger:%d}", luck.IntN(ledgers))
	_, err := c.TxPipelined(ctx, func(p redis.Pipeliner) error {
		p.SAdd(ctx, ledger, id)
		p.Set(ctx, ledger+"padding", strings.Repeat(id, 2000), 0)
		p.Incr(ctx, ledger+"count")
		return nil
	})
	result := w.judge(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deposits[id] = result
}

func (w *workload) take(ctx context.Context, c *redis.Client, luck *rand.Rand) {
	if luck.IntN(2) == 0 {
		w.judge(c.Do(ctx, "KEYSET.ADD", "jobs", fmt.Sprintf(`{"id":%d,"kind":"chore"}`, w.serial.Add(1))).Err())
		return
	}
	entries, err := c.Do(ctx, "KEYSET.TAKE", "jobs", `{"kind":"chore"}`, "BLOCK", 20).Slice()
	w.judge(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, entry := range entries {
		key := entry.([]any)[0].(string)
		if w.taken[key] {
			w.grid.t.Errorf("tenant %s: %s was taken twice", w.tenant, key)
		}
		w.taken[key] = true
	}
}

// deploy checks that whichever node runs a processor has the last version that was acknowledged, or a later one.
func (w *workload) deploy(ctx context.Context, c *redis.Client, luck *rand.Rand) {
	if release := w.serial.Add(1); luck.IntN(40) == 0 {
		if w.judge(c.Do(ctx, "PROCESSOR.DEPLOY", "release", fmt.Sprint("return ", release)).Err()) == acknowledged {
			w.deployed = release
		}
	}
	ran, err := w.inLane(luck.IntN(lanes)).Do(ctx, "INVOKE", "release", luck.IntN(100)).Int64()
	if w.judge(err) == acknowledged && ran < w.deployed {
		w.grid.t.Errorf("tenant %s: release %d ran after %d was deployed", w.tenant, ran, w.deployed)
	}
}
