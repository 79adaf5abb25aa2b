package integration

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"gridis/command/commandtest"
)

// awaitBlocked returns once exactly n clients are blocked.
func awaitBlocked(t *testing.T, c *commandtest.Conn, n int) {
	t.Helper()
	want := fmt.Sprintf("\nblocked_clients:%d\r", n)
	for began := time.Now(); !strings.Contains(string(c.Do("INFO", "clients").Text), want); time.Sleep(time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatalf("there never were %d blocked clients", n)
		}
	}
}

func expectReplies(t *testing.T, c *commandtest.Conn, replies ...string) {
	t.Helper()
	for _, want := range replies {
		if got := commandtest.Render(c.Receive()); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestWaitersAreServedInTurn(t *testing.T) {
	onEachTransport(t, func(t *testing.T, p *process) {
		c, waiters := p.Connect(), make([]*commandtest.Conn, 20)
		push := []string{"RPUSH", "q"}
		for i := range waiters {
			waiters[i], push = p.Connect(), append(push, strconv.Itoa(i))
			waiters[i].Send("BLPOP", "other", "q", "0")
			awaitBlocked(t, c, i+1)
		}
		c.Expect("MULTI", "+OK")
		c.Do(push...)
		c.Expect("EXEC", "[20]")
		c.Expect("LPOP q", "nil")
		for i, waiter := range waiters {
			expectReplies(t, waiter, fmt.Sprintf(`["q", "%d"]`, i))
		}
	})
}

func TestAPipelineWaitsWithItsBlockedCommand(t *testing.T) {
	onEachTransport(t, func(t *testing.T, p *process) {
		c, waiter := p.Connect(), p.Connect()
		fmt.Fprint(waiter, "PING\r\nBLMOVE q done LEFT LEFT 0\r\nLLEN done\r\n")
		expectReplies(t, waiter, "+PONG")
		waiter.Send("ECHO", "sent while blocked")
		c.Expect("RPUSH q job", "1")
		expectReplies(t, waiter, `"job"`, "1", `"sent while blocked"`)
	})
}

func TestAWaiterThatDisconnectsTakesNothing(t *testing.T) {
	onEachTransport(t, func(t *testing.T, p *process) {
		c := p.Connect()
		for _, queuedBehind := range []string{"", "PING\r\n"} {
			waiter := p.Connect()
			waiter.Send("BLPOP", "q", "0")
			awaitBlocked(t, c, 1)
			fmt.Fprint(waiter, queuedBehind)
			waiter.Close()
			awaitBlocked(t, c, 0)
			c.Expect("RPUSH q job", "1")
			c.Expect("LPOP q", `"job"`)
		}
	})
}

func TestAWaitEndsByTimeOutOrOnRequest(t *testing.T) {
	onEachTransport(t, func(t *testing.T, p *process) {
		c, waiter := p.Connect(), p.Connect()
		waiter.Expect("BRPOP q 0.01", "nil[]")
		id := strconv.FormatInt(waiter.Do("CLIENT", "ID").N, 10)
		for reason, reply := range map[string]string{"TIMEOUT": "nil[]", "ERROR": "-UNBLOCKED client unblocked via CLIENT UNBLOCK"} {
			waiter.Send("BLPOP", "q", "0")
			awaitBlocked(t, c, 1)
			c.Expect("CLIENT UNBLOCK "+id+" "+reason, "1")
			expectReplies(t, waiter, reply)
			c.Expect("CLIENT UNBLOCK "+id, "0")
		}
		waiter.Send("BLPOP", "q", "0")
		awaitBlocked(t, c, 1)
		c.Expect("CLIENT KILL ID "+id, "1")
		c.Expect("RPUSH q job", "1")
		c.Expect("LLEN q", "1")
	})
}

// The time-outs are so short that they keep racing with the pushes.
func TestEveryJobIsTakenExactlyOnce(t *testing.T) {
	const jobs, workers = 500, 6
	onEachTransport(t, func(t *testing.T, p *process) {
		client, taken := p.client(t, redis.Options{PoolSize: workers + 1}), make(chan string, 2*jobs)
		working, stop := context.WithCancel(t.Context())
		var group sync.WaitGroup
		defer group.Wait()
		defer stop()
		for range workers {
			group.Go(func() {
				for working.Err() == nil {
					if popped, err := client.Do(t.Context(), "BLPOP", "q0", "q1", "q2", "0.001").StringSlice(); err == nil {
						taken <- popped[1]
					} else if !errors.Is(err, redis.Nil) {
						t.Error(err)
						return
					}
				}
			})
		}
		c, seen := p.Connect(), map[string]bool{}
		for job := range jobs {
			c.Do("RPUSH", "q"+strconv.Itoa(job%3), strconv.Itoa(job))
		}
		for len(seen) < jobs {
			select {
			case job := <-taken:
				if seen[job] {
					t.Fatalf("job %s was taken twice", job)
				}
				seen[job] = true
			case <-time.After(30 * time.Second):
				t.Fatalf("%d jobs were lost", jobs-len(seen))
			}
		}
		c.Expect("DBSIZE", "0")
	})
}
