package integration

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestTheShopSurvivesKills(t *testing.T) {
	t.Parallel()
	const orders, ordersBetweenKills, initialStock = 120, 40, 100_000
	program := filepath.Join(t.TempDir(), "shop.exe")
	if output, err := exec.Command("go", "build", "-o", program, "../examples/shop").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	g := startGrid(t, 3, "--placement", "spread")
	var members []string
	for _, n := range g.all() {
		members = append(members, local(n.main))
	}
	shop := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, append([]string{strings.Join(members, ",")}, args...)...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "GRIDIS_PASSWORD="+gridPassword), t.Output()
		return cmd
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var workers []*exec.Cmd
	hire := func() {
		workers = append(workers, shop("work"))
		check(workers[len(workers)-1].Start())
	}
	fire := func() {
		_ = workers[0].Process.Kill()
		_ = workers[0].Wait()
		workers = workers[1:]
	}
	check(shop("open").Run())
	hire()
	hire()
	defer fire()
	defer fire()

	buyer := shop("buy", strconv.Itoa(orders))
	output, err := buyer.StdoutPipe()
	check(err)
	check(buyer.Start())
	var placed []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if placed = append(placed, lines.Text()); len(placed)%10 == 0 {
			hire()
			fire()
		}
		if len(placed)%ordersBetweenKills == ordersBetweenKills/2 {
			victim := g.all()[len(placed)/ordersBetweenKills]
			victim.kill()
			victim.start()
		}
	}
	check(buyer.Wait())

	c := g.all()[0].operator
	g.await("every order to be shipped or cancelled", func(ctx context.Context) bool {
		open, err := c.Do(ctx, "KEYSET.COUNT", "orders", `{"status":{"$in":["unpaid","paid"]}}`).Int()
		return err == nil && open == 0
	})
	stored, _ := do(t, c, "KEYSET.QBE", "orders", "ALL", "SORTBY", "id").StringSlice()
	if slices.Sort(placed); len(placed) != orders || !slices.Equal(stored, placed) {
		t.Errorf("%d orders were placed, and %d are stored", len(placed), len(stored))
	}
	number := func(reply *redis.Cmd) int {
		n, err := reply.Int()
		check(err)
		return n
	}
	shipped := number(do(t, c, "KEYSET.COUNT", "orders", `{"status":"shipped"}`))
	if shipments := number(do(t, c, "GET", "shipments")); shipments != shipped || shipped > orders*4/5 {
		t.Errorf("%d orders went in %d shipments", shipped, shipments)
	}
	for sku, quantity := range map[string]int{"tea": 1, "cups": 2, "pots": 2} {
		sold := quantity * number(do(t, c, "KEYSET.COUNT", "lines", fmt.Sprintf(`{"sku":%q,"$parent":{"orders":{"status":"shipped"}}}`, sku)))
		if left := number(do(t, c, "HGET", "stock:"+sku, "left")); left+sold != initialStock {
			t.Errorf("of %s, %d are sold and %d left", sku, sold, left)
		}
	}
	check(shop("report").Run())
}
