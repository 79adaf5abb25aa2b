package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	random "math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// grid is a connection to any member of a cluster.
type grid struct{ client *redis.Client }

func connect(members []string, password string) grid {
	dialAny := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, members[random.IntN(len(members))])
	}
	return grid{redis.NewClient(&redis.Options{Dialer: dialAny, Password: password, ReadTimeout: 10 * time.Second})}
}

// do sends a command until it is answered, so the command must be one that can be repeated.
func (g grid) do(words ...any) *redis.Cmd {
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		reply := g.client.Do(context.Background(), words...)
		switch err := reply.Err(); {
		case err == nil, errors.Is(err, redis.Nil):
			return reply
		case !passes(err) || time.Since(began) > time.Minute:
			log.Fatal(reply)
		}
	}
}

// once makes any command one that can be repeated.
func (g grid) once(words ...any) *redis.Cmd {
	return g.do(append([]any{"ONCE", rand.Text()}, words...)...)
}

// passes reports whether an error is the network's or a failover's.
func passes(err error) bool {
	code, _, _ := strings.Cut(err.Error(), " ")
	var answer redis.Error
	return !errors.As(err, &answer) || slices.Contains([]string{"UNCERTAIN", "CLUSTERDOWN", "TRYAGAIN", "LOADING"}, code)
}
