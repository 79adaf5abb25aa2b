package admin

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"gridis/command/commandtest"
	"gridis/store"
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
	b.click("default")
	b.see("Where the bytes of default are", "Keys and indexes", "Timers")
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
	b.see("0 9 * * MON-FRI Europe/Oslo INVOKE pay order:eu:2 waiting", "Next runs of report", `completed "75"`)
	b.photograph("timers")

	b.click("Events")
	b.see("Listening.")
	operator.Expect("HSET order:eu:1 status paid", "0")
	operator.Expect("TIMER.RUN report", "[…]")
	b.see("__map__:orders updated order:eu:1", "__timer__:report completed report")
	b.photograph("events")
	b.click("Stop")
	b.see("Stopped.")

	b.click("Hotkeys")
	b.see("Nothing has been gathered", "HOTKEYS START")
	operator.Expect("HOTKEYS START METRICS 2 CPU NET", "+OK")
	operator.Expect("HGET order:eu:1 status", `"paid"`)
	b.see("State watching", "By time Key Time order:eu:1", "By traffic Key Traffic order:eu:1 53 B")
	operator.Expect("HOTKEYS STOP", "+OK")
	b.see("State stopped", "HOTKEYS START")
	b.photograph("hotkeys")

	b.do(chromedp.EmulateViewport(360, 700))
	b.await(`new Set([...document.querySelectorAll("nav a")].map((a) => a.offsetTop)).size === 1 && document.documentElement.scrollWidth <= 360`)
}

func TestKeysShowsEveryType(t *testing.T) {
	s := start(t, "--requirepass", "root")
	operator := s.operate()
	b := browse(t, s.url+"/#keys")
	b.logIn("default", "root")
	show := func(key string, wants ...string) {
		t.Helper()
		b.fill("key", key)
		b.click("Show")
		b.see(wants...)
	}
	samples := [store.LastKind + 1]struct{ write, shown string }{
		store.String:    {"SET k " + strings.Repeat("x", 1<<17), "The first 64 KB of 128 KB xxx"},
		store.List:      {"RPUSH k a b", "2 of 2 Index Element 0 a 1 b"},
		store.Set:       {"SADD k a", "Member a"},
		store.SortedSet: {"ZADD k 1.5 ada", "Member Score ada 1.5"},
		store.Hash:      {"HSET k f v", "Field Value f v"},
		store.Stream:    {"XADD k 1-1 f v", `1-1 ["f","v"]`},
		store.JSON:      {`JSON.SET k $ '{"n":9007199254740993}'`, `{"n":9007199254740993}`},
		store.Array:     {"ARMSET k 9007199254740993 a 18446744073709551614 b", "2 of 2 Index Element 9007199254740993 a 18446744073709551614 b"},
		store.VectorSet: {"VADD k VALUES 2 1 0 east", "Dimensions 2 Quantization int8 1 of 1 Element east"},
	}
	for kind := store.String; kind <= store.LastKind; kind++ {
		sample := samples[kind]
		operator.Do("DEL", "k")
		operator.Do(commandtest.Split(t, sample.write)...)
		show("k", "Type "+kind.String(), sample.shown)
	}
	operator.Do("JSON.SET", "large", "$", strconv.Quote(strings.Repeat("x", 9<<20)))
	show("large", "too large to fetch")
	show("missing", "There is no such key.")
}

func TestKeysetsShowsClaimsRulesAndSearchIndexes(t *testing.T) {
	s := start(t, "--requirepass", "root")
	s.operate(
		"KEYSET.CREATE owners owner:<id> UNIQUE email",
		"KEYSET.CREATE jobs job:<id> REFERENCE owner owners ONDELETE CASCADE",
		"MSET job:1 a job:2 b job:3 c",
		"KEYSET.CLAIM jobs ALL 3600000 LIMIT 2",
		"FT.CREATE idx:books PREFIX 1 book: SCHEMA title TEXT year NUMERIC",
		"HSET book:1 title Emma year 1815",
	)
	b := browse(t, s.url+"/#keysets")
	b.logIn("default", "root")
	b.see("email is unique", "owner refers to owners, on delete cascade", "idx:books (search index) book:* title TEXT, year NUMERIC")
	b.click("jobs")
	b.see("Held by workers 2 Released, with a delay 0 Returned, not acknowledged 0")
	b.click("idx:books")
	b.see("book:1 Emma 1815", "numeric(year) ready 1", "No entry has a claim.")
	b.photograph("search")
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

	b.click("Events")
	b.fill("channel", "__map__:order")
	b.click("Listen")
	b.see("No keyset has that name.")
}

func TestASlowAnswerDoesNotLandOnALaterQuestion(t *testing.T) {
	s := start(t, "--requirepass", "root")
	s.operate("KEYSET.CREATE slow slow:<id>", "KEYSET.CREATE quick quick:<id>", "MSET slow:1 a quick:1 b")
	b := browse(t, s.url+"/#keysets")
	b.logIn("default", "root")
	// The answer is already in the browser when the user moves on, so cancelling its request comes too late.
	b.text(`const send = fetch;
		window.fetch = async (path, request) => {
			const response = await send(path, request);
			if (!request.body?.includes('"KEYSET.QBE","slow"')) return response;
			const body = await response.text();
			await new Promise((resolve) => (window.release = resolve));
			setTimeout(() => (window.answered = true), 300);
			return new Response(body);
		};
		""`)
	b.click("slow")
	b.await(`"release" in window`)
	b.click("quick")
	b.see("quick:1")
	b.text(`release(), ""`)
	b.await(`window.answered`)
	if page := b.see("quick:1"); strings.Contains(page, "slow:1") {
		t.Errorf("the first query's entries are on the page:\n%s", page)
	}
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
	b.click("Hotkeys")
	b.see("Hot keys This user may not see them.")
	b.lose("NOPERM")
}
