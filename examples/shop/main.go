// Shop is an order service: customers, orders, lines, stock, a work queue, payment time-outs and a dashboard.
package main

import (
	"embed"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"
)

//go:embed *.lua
var processors embed.FS

const (
	customers, initialStock = 5, 100_000
	payMillis, claimMillis  = 3000, 1000
	packingTime             = 20 * time.Millisecond
)

var products = []string{"tea", "cups", "pots"}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: shop host:port[,host:port...] (open | buy COUNT | work | report)")
	}
	g := connect(strings.Split(os.Args[1], ","), os.Getenv("GRIDIS_PASSWORD"))
	switch os.Args[2] {
	case "open":
		open(g)
	case "buy":
		buy(g, must(strconv.Atoi(os.Args[len(os.Args)-1])))
	case "work":
		work(g)
	case "report":
		report(g)
	default:
		log.Fatalf("unknown task %q", os.Args[2])
	}
}

// open can be repeated, so every instance of the service could run it at start-up.
func open(g grid) {
	g.do("KEYSET.CREATE", "customers", "customer:<id:int>", "UNIQUE", "email")
	g.do("KEYSET.CREATE", "stock", "stock:<sku>")
	g.do("KEYSET.CREATE", "orders", "order:<id:uid>", "COMPOUND", 2, "status", "at", "REFERENCE", "customer", "customers", "REQUIRED")
	g.do("KEYSET.CREATE", "lines", "line:<id:uid>", "REFERENCE", "order", "orders", "REQUIRED", "ONDELETE", "CASCADE")
	g.do("KEYSET.CREATE", "parcels", "parcel:<id:uid>", "INDEX", "id")
	for _, file := range must(processors.ReadDir(".")) {
		g.do("PROCESSOR.DEPLOY", strings.TrimSuffix(file.Name(), ".lua"), must(processors.ReadFile(file.Name())))
	}
	for id := range customers {
		g.do("KEYSET.PUT", "customers", fmt.Sprintf(`{"id":%d,"email":"%d@example.com"}`, id, id))
	}
	for _, sku := range products {
		g.do("HSETNX", "stock:"+sku, "left", initialStock)
	}
}

// buy places orders, and pays for four in five.
func buy(g grid, count int) {
	for i := range count {
		order := must(g.once("INVOKE.TX", "place", 0, i%customers, payMillis, products[0], 1, products[1+i%2], 2).Text())
		if i%5 != 0 {
			g.once("INVOKE.TX", "pay", 1, order)
		}
		fmt.Println(order)
	}
}

// work ships parcels, oldest first. If it dies with one, the claim lapses and another worker gets it.
func work(g grid) {
	for {
		for _, claim := range must(g.do("KEYSET.CLAIM", "parcels", "ALL", claimMillis, "SORTBY", "id", "BLOCK", 1000).Slice()) {
			fields := claim.([]any)
			time.Sleep(packingTime)
			g.do("INVOKE.TX", "ship", 1, fields[0], fields[2])
		}
	}
}

func report(g grid) {
	fmt.Println("orders:", g.do("KEYSET.AGGREGATE", "orders", "ALL", "GROUPBY", "status", "COUNT").Val())
	fmt.Println("sold:", g.do("KEYSET.AGGREGATE", "lines", `{"$parent":{"orders":{"status":"shipped"}}}`, "GROUPBY", "sku", "SUM", "quantity").Val())
	fmt.Println("stock:", g.do("KEYSET.QBE", "stock", "ALL", "RETURN", 1, "left", "SORTBY", "sku").Val())
	fmt.Println("latest:", g.do("KEYSET.QBE", "orders", `{"status":"shipped"}`, "INCLUDE", "lines", "SORTBY", "at", "DESC", "LIMIT", 1).Val())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
