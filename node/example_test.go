package node_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redis/go-redis/v9"

	"gridis/node"
)

func Example() {
	ctx := context.Background()
	n, err := node.Start(ctx, node.Options{Settings: map[string]string{"maxmemory": "100mb"}})
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()

	client := redis.NewClient(&redis.Options{Addr: n.Addr()})
	defer client.Close()
	client.Set(ctx, "greeting", "hello", 0)
	fmt.Println(client.Get(ctx, "greeting").Val())
	// Output: hello
}

func ExampleNode_Done() {
	ctx := context.Background()
	n, err := node.Start(ctx, node.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()

	client := redis.NewClient(&redis.Options{Addr: n.Addr(), MaxRetries: -1})
	defer client.Close()
	client.Shutdown(ctx)
	<-n.Done()
	fmt.Println(n.Err())
	// Output: the node was told to shut down
}
