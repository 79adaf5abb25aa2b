package cluster_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"gridis/cluster"
	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/internal/skew"
	"gridis/resp"
)

func TestAFlushOfEveryPartitionIsOneEvent(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		c.Expect("KEYSET.CREATE ks k:* JOURNAL 1mb", "+OK")
		c.Expect("FLUSHDB", "+OK")
		if events := commandtest.Render(c.Do("EVENTS.READ", "__map__:ks", "0")); strings.Count(events, `"cleared"`) != 1 {
			t.Error(events)
		}
	})
}

var eventType = regexp.MustCompile(`"type":"(.)`)

// eventTypes has the initial of each event's type, in a reply of EVENTS.READ.
func eventTypes(page resp.Value) string {
	var initials []byte
	for _, event := range page.Items[1].Items {
		initials = append(initials, eventType.FindSubmatch(event.Text)[1]...)
	}
	return string(initials)
}

// A reader that met a write after the flush that undid it would bring the key back.
func TestAJournalHasAFlushBetweenTheWritesAroundIt(t *testing.T) {
	withGrid(t, 0, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		// Some of these members have no replica of some partitions, and so learn nothing of their events' IDs.
		clocks := map[int]*skew.Clock{}
		for number := 1; number <= 5; number++ {
			clocks[number] = skew.New(1)
			g.Launch(number, func(o *cluster.Options) { o.Seams.Clock = clocks[number] }).Wait()
		}
		g.Settle()
		c, step := g.Member(1).Connect(), time.Second
		decider, _ := leaderOf(g, 1)
		for writer := 1; writer <= 5; writer++ {
			key, many := keyLedBy(g.Member(writer), "k"), []string{"MSET"}
			for i := range 600 { // more than a member gives in two pages
				many = append(many, fmt.Sprintf("k{%s}%d", key, i), "v")
			}
			for _, ahead := range []int{writer, decider} {
				c.Expect("KEYSET.CREATE ks k* JOURNAL 1mb", "+OK")
				step *= 2 // and so past all the others
				clocks[ahead].Step(step)
				mustDo(t, c, many...)
				c.Expect("FLUSHDB", "+OK")
				c.Expect("SET "+key+" v", "+OK")
				if got := eventTypes(c.Do("EVENTS.READ", "__map__:ks", "0", "COUNT", "1000")); got != strings.Repeat("i", 600)+"ci" {
					t.Errorf("with the keys on member %d, and %d ahead, the flush is event %d of %d", writer, ahead, strings.Index(got, "c"), len(got))
				}
				c.Expect("KEYSET.DROP ks", "+OK")
				c.Expect("DEL "+key, "1")
			}
		}
	})
}

func TestAJournalHasAFlushAfterItsOwnTransactionsWrites(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		c := g.Member(1).Connect()
		c.Expect("KEYSET.CREATE ks k* JOURNAL 1mb", "+OK")
		for number := 1; number <= 3; number++ {
			cursor := string(c.Do("EVENTS.READ", "__map__:ks", "$").Items[0].Text)
			mustDo(t, c, "EVAL", "redis.call('SET', ARGV[1], 'v') redis.call('FLUSHDB')", "0", keyLedBy(g.Member(number), "k"))
			if got := eventTypes(c.Do("EVENTS.READ", "__map__:ks", cursor)); !strings.HasSuffix(got, "ic") {
				t.Errorf("with the key on member %d, the events are %q", number, got)
			}
		}
	})
}

func TestAReaderThatAFlushOvertakesGetsTheEarlierWriteFirst(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		decider, other := leaderOf(g, 1)
		third := 6 - decider - other
		reader, writer, key := g.Member(third).Connect(), g.Member(other).Connect(), keyLedBy(g.Member(other), "k")
		writer.Expect("KEYSET.CREATE ks k* JOURNAL 1mb", "+OK")
		reader.Expect("EVENTS.READ __map__:ks 0", `["…", []]`)

		g.Delay(third, decider, 100*time.Millisecond)
		reader.Send("EVENTS.READ", "__map__:ks", "0")
		time.Sleep(time.Millisecond) // the writer's member has now given its lanes
		writer.Expect("SET "+key+" v", "+OK")
		mustDo(t, writer, "EVAL", "redis.call('FLUSHDB')", "1", key)
		if got := eventTypes(reader.Receive()); got != "ic" {
			t.Errorf("the events are %q", got)
		}
	})
}

func TestASubscriberGetsAFlushBetweenTheWritesAroundIt(t *testing.T) {
	withGrid(t, 3, "--placement spread", func(t *testing.T, g *clustertest.Grid) {
		decider, other := leaderOf(g, 1)
		third := 6 - decider - other
		subscriber, key := g.Member(third).Connect(), keyLedBy(g.Member(other), "k")
		writer, flusher := g.Member(other).Connect(), g.Member(decider).Connect()
		writer.Expect("KEYSET.CREATE ks k*", "+OK")
		subscriber.Expect("SUBSCRIBE __map__:ks", `["subscribe", …]`)
		for _, slow := range []int{other, decider} {
			g.Delay(third, slow, 100*time.Millisecond)
			writer.Expect("SET "+key+" v", "+OK")
			flusher.Expect("FLUSHDB", "+OK")
			writer.Expect("SET "+key+" v", "+OK")
			writer.Expect("DEL "+key, "1")
			for _, want := range []string{"inserted", "cleared", "inserted", "deleted"} {
				expectPush(t, subscriber, `["message", "__map__:ks", '{…"type":"`+want+`"…}']`)
			}
		}
	})
}
