// This program uses Gridis's keysets, processors, timers and events through go-redis.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9"
)

const pay = `
if entry:get('status') ~= 'open' then error('the order is not open') end
entry:set('status', 'paid')
return entry:get('total')`

type event struct {
	Type, Key string
	Old, New  map[string]string
}

func main() {
	url := "redis://127.0.0.1:6379"
	if len(os.Args) > 1 {
		url = os.Args[1]
	}
	client := redis.NewClient(must(redis.ParseURL(url)))
	defer client.Close()
	ctx := context.Background()

	// Definitions can be repeated at every start.
	must(client.Do(ctx, "KEYSET.CREATE", "example-orders", "example:order:<id:int>", "INDEX", "status", "JOURNAL", "1mb").Result())
	must(client.Do(ctx, "PROCESSOR.DEPLOY", "example-pay", pay).Result())

	must(client.Do(ctx, "KEYSET.DEL", "example-orders", "ALL").Result())
	must(client.Do(ctx, "KEYSET.ADD", "example-orders",
		`{"id":1,"status":"open","total":40}`, `{"id":2,"status":"open","total":15}`, `{"id":3,"status":"paid","total":8}`).Result())
	open := must(client.Do(ctx, "KEYSET.QBE", "example-orders", `{"status":"open"}`, "SORTBY", "total").StringSlice())
	fmt.Println("open:", open[0], open[1])
	fmt.Println("paid:", must(client.Do(ctx, "INVOKE", "example-pay", open[0]).Text()))

	// A cursor taken first means that the event cannot be missed.
	cursor := must(client.Do(ctx, "EVENTS.READ", "__map__:example-orders", "$").Slice())[0]
	must(client.Do(ctx, "TIMER.SET", "example-pay-later", "AFTER", 100, "DO", "INVOKE", "example-pay", open[1]).Result())
	page := must(client.Do(ctx, "EVENTS.READ", "__map__:example-orders", cursor, "BLOCK", 2000).Slice())
	for _, text := range page[1].([]any) {
		var e event
		if err := json.Unmarshal([]byte(text.(string)), &e); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s from %s to %s\n", e.Type, e.Key, e.Old["status"], e.New["status"])
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
