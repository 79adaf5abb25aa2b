package admin

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
)

func startShop(t *testing.T) (site, *commandtest.Conn) {
	s := start(t, "--requirepass", "root")
	return s, s.operate(
		"TENANT.CREATE acme PASSWORD pässword MAXMEMORY 64mb POLICY allkeys-lfu MAXCLIENTS 10 MAXOPS 5000",
		"KEYSET.CREATE orders order:<region>:<id:int> INDEX status EXPIRY MODIFIED 86400000 JOURNAL 1mb",
		`KEYSET.ADD orders '{"region":"eu","id":1,"status":"open","total":40}' '{"region":"eu","id":2,"status":"paid","total":75}'`,
		`KEYSET.ADD orders '{"region":"us","id":3,"status":"open","total":12,"note":"gift"}'`,
		`PROCESSOR.DEPLOY pay "entry:set('status', 'paid')"`,
		`PROCESSOR.DEPLOY pay "entry:set('status', 'paid')\nreturn entry:get('total')"`,
		`TIMER.SET report CRON "0 9 * * MON-FRI" TZ Europe/Oslo DO INVOKE pay order:eu:2`,
		"TIMER.RUN report",
	)
}

// shop sends a wave of reads, and fills the misses.
func shop(c *commandtest.Conn, duration time.Duration) {
	random := rand.New(rand.NewPCG(1, 2))
	for began := time.Now(); time.Since(began) < duration; time.Sleep(20 * time.Millisecond) {
		for range int(100 + 50*math.Sin(time.Since(began).Seconds()/4)) {
			if key := "page:" + strconv.Itoa(int(random.ExpFloat64()*5000)); c.Do("GET", key).IsNull() {
				c.Do("SET", key, strings.Repeat("x", 400), "EX", "30")
			}
		}
	}
}

func TestTheConsoleShowsEveryView(t *testing.T) {
	s, operator := startShop(t)
	b := browse(t, s.url)
	b.logIn("default", "wrong")
	b.see("The user or the password is wrong.")
	b.photograph("login")
	b.logIn("default", "root")
	b.see("Keys 3", "Throughput", "Latency", "Memory", "Hit ratio hits –")

	operator.Expect("MGET order:eu:1 order:eu:9 order:eu:9 order:eu:9", "[…]")
	b.see("hits 25%")
	if *screenshots != "" {
		shop(operator, 65*time.Second)
	}
	b.photograph("overview")
	if lines := b.text(`String(document.querySelectorAll("path[d*=L]").length)`); lines == "0" {
		t.Error("the charts have no lines")
	}

	b.click("Members")
	b.see("a single node")

	b.click("Tenants")
	b.see("of 64 MB allkeys-lfu 0 of 10 5K/s")
	b.photograph("tenants")

	b.click("Keysets")
	b.see("order:<region>:<id:int> status 1 d after it is modified 1 MB")
	b.click("orders")
	b.see("Entries: 3", "Method scan", "status ready 3")
	b.fill("example", `{"status":"open"}`)
	b.fill("sortby", "total")
	b.click("Find")
	b.see("Entries: 2", "Method index Index status", "order:us:3 us 3 open 12 gift order:eu:1 eu 1 open 40")
	b.photograph("keysets")
	b.fill("example", `{"status":{"$like":1}}`)
	b.click("Find")
	b.see("unknown operator '$like'")

	b.click("Processors")
	b.see("pay @2")
	b.click("@2")
	b.see("return entry:get('total')")
	b.photograph("processors")

	b.click("Timers")
	b.click("report")
	b.see("0 9 * * MON-FRI Europe/Oslo INVOKE pay order:eu:2 waiting 1", "Next runs of report", `completed "75"`)
	b.photograph("timers")

	b.click("Events")
	b.see("Listening.")
	operator.Expect("HSET order:eu:1 status paid", "0")
	operator.Expect("TIMER.RUN report", "[…]")
	b.see("__map__:orders updated order:eu:1", "__timer__:report completed report")
	b.photograph("events")
	b.click("Stop")
	b.see("Stopped.")
}

func TestATenantSeesItsOwnAsText(t *testing.T) {
	s, _ := startShop(t)
	markup := func(place string) string { return fmt.Sprintf(`<b id="%s">&amp;</b>`, place) }
	acme := s.Connect()
	acme.Expect("AUTH acme pässword", "+OK")
	acme.Expect("KEYSET.CREATE notes note:<id>", "+OK")
	acme.Do("HSET", "note:"+markup("key"), markup("field"), markup("value"), "__proto__", "\xff")
	acme.Do("PROCESSOR.DEPLOY", "p", "error('"+markup("source")+"')")
	acme.Do("TIMER.SET", markup("timer"), "AFTER", "0", "DO", "INVOKE", "p", markup("word"))

	b := browse(t, s.url)
	see := func(wants ...string) {
		t.Helper()
		page := b.see(wants...)
		for _, foreign := range []string{"Members", "orders", "pay", "report", "noeviction"} {
			if strings.Contains(page, foreign) {
				t.Errorf("the operator's %q is on the page:\n%s", foreign, page)
			}
		}
		if ids := b.text(`[...document.querySelectorAll("b")].map((e) => e.id).join()`); ids != "" {
			t.Errorf("text became markup in: %s", ids)
		}
	}
	b.logIn("acme", "pässword")
	see("User: acme", "Keys 1")
	b.click("Tenants")
	see("allkeys-lfu")
	b.click("Keysets")
	b.click("notes")
	see(markup("key"), markup("field"), markup("value"), "__proto__", "base64:/w==")
	b.fill("keyset", "<b")
	b.click("Find")
	see("bad pattern '<b'")
	b.click("Processors")
	b.click("@1")
	see(markup("source"))
	b.click("Timers")
	b.click(markup("timer"))
	see(markup("word"), "failed", markup("source"))
	b.click("Events")
	see("Listening.")
	acme.Do("SET", "note:"+markup("event"), "v")
	see(markup("event"))

	acme.Expect("ACL SETUSER default resetpass >new", "+OK")
	b.click("Overview")
	b.see("Log in")
}

func TestTheConsoleHidesNothing(t *testing.T) {
	s, operator := startShop(t)
	for i := range 120 {
		name := fmt.Sprint("n", i%45)
		operator.Do("KEYSET.CREATE", name, name+":<id>")
		operator.Do("HSET", fmt.Sprint("n7:", i), "rank", strconv.Itoa(i))
	}
	operator.Do("HSET", "n8:\x00\x00A", "text", "a\u202eb\\x00 ", "long", strings.Repeat("x", 500_000))
	operator.Do("TIMER.SET", "nightly-backup\xff", "EVERY", "86400000", "DO", "INCR", "n7:1")
	operator.Do("TIMER.SET", "nightly-backup", "EVERY", "86400000", "DO", "INCR", "n7:1")
	operator.Do("TIMER.RUN", "nightly-backup")
	operator.Do("TIMER.PAUSE", "nightly-backup\xff")
	operator.Do("ZADD", "scores", "1.5", "ada")
	b := browse(t, s.url)
	b.logIn("default", "root")

	b.click("Keysets")
	b.click("n8")
	b.seeInView("Entries: 1")
	b.see(`n8:\x00\x00A`, `a\u{202e}b\\x00\x20`, "499,700 more characters")
	b.click("n7")
	b.seeInView("Entries: 1 to 50 of 120")
	b.fill("sortby", "rank")
	b.text(`document.querySelector("[name=descending]").click(), ""`)
	b.click("Find")
	b.see("n7:119 119 119 n7:118")
	b.click("Next page")
	b.see("Entries: 51 to 100 of 120", "n7:69 69 69")
	b.fill("example", "{")
	b.click("Find")
	b.seeInView("ERR")
	b.text(`history.back(), ""`)
	b.see("Entries: 51 to 100 of 120")

	b.click("Processors")
	b.click("@1")
	b.see("'paid'")
	operator.Expect(`TIMER.SET report CRON "0 9 * * *" TZ Europe/Oslo`, "…")
	operator.Expect("PROCESSOR.DELETE pay", "+OK")
	operator.Expect(`PROCESSOR.DEPLOY pay "return 'afresh'"`, "1")
	b.see("'afresh'")

	b.click("Timers")
	b.see("waiting, failing")
	b.click("base64:bmlnaHRseS1iYWNrdXD/")
	b.see("will not run until TIMER.RESUME")
	b.fill("match", "backup")
	b.lose("Europe/Oslo")
	b.see("nightly-backup")

	b.click("Keys")
	b.fill("key", "scores")
	b.click("Show")
	b.see("Type zset", "ada 1.5")

	b.click("Events")
	b.fill("channel", "__map__:order")
	b.click("Listen")
	b.see("No keyset has that name.")
}

func TestAUserSeesWhatItMay(t *testing.T) {
	s, operator := startShop(t)
	operator.Expect("ACL SETUSER clerk on >right ~* &* +@all -@admin", "+OK")
	b := browse(t, s.url)
	b.logIn("clerk", "wrong")
	b.see("The user or the password is wrong.")
	b.fill("password", "right")
	b.click("Log in")
	b.see("User: clerk", "Keys 3", "Keys and indexes")
	b.click("Tenants")
	b.see("This user may not see their quotas.")
	b.click("Slowlog")
	b.see("This user may not see them.")
	b.lose("NOPERM")
}
