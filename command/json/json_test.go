package json_test

import (
	"fmt"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/resp"
)

// wide is an object with so many members, each of about 100 bytes.
func wide(members int) string {
	var text strings.Builder
	for i := range members {
		fmt.Fprintf(&text, `,"m%d":{"n":%[1]d,"s":"%080[1]d"}`, i)
	}
	return "{" + text.String()[1:] + "}"
}

func expectError(t *testing.T, reply resp.Value, part string) {
	t.Helper()
	if reply.Type != resp.TypeError || !strings.Contains(string(reply.Text), part) {
		t.Errorf("the reply is %.200s, and not an error about %s", commandtest.Render(reply), part)
	}
}

func TestLongTextLeavesAsItIsPrinted(t *testing.T) {
	c := commandtest.Start(t, "--maxmemory", "100mb", "--maxmemory-clients", "3mb").Connect()
	c.Expect("JSON.SET d $ []", "+OK")
	for _, members := range []int{1000, 8000} {
		part := wide(members)
		for range 8 {
			c.Do("JSON.ARRAPPEND", "d", "$", part)
		}
		if got := c.Do("JSON.GET", "d", "$[-1]").Text; string(got) != "["+part+"]" {
			t.Errorf("%d bytes came back as %d: %.100s", len(part), len(got), got)
		}
		if got := c.Do("JSON.GET", "d", "$[-8:]").Text; string(got) != "["+strings.Repeat(part+",", 7)+part+"]" {
			t.Errorf("eight times %d bytes came back as %d: %.100s", len(part), len(got), got)
		}
	}
}

func TestAWriteThatMultipliesItsValueIsUndoneAtTheLimit(t *testing.T) {
	c := commandtest.Start(t, "--maxmemory", "10mb").Connect()
	document, long := wide(1000), `"`+strings.Repeat("v", 50_000)+`"`
	c.Do("JSON.SET", "d", "$", document)
	for _, words := range [][]string{
		{"JSON.SET", "d", "$..n", long}, {"JSON.STRAPPEND", "d", "$..s", long}, {"JSON.MERGE", "d", "$.*", `{"more":` + long + `}`},
	} {
		expectError(t, c.Do(words...), "OOM")
		if got := c.Do("JSON.GET", "d").Text; string(got) != document {
			t.Fatalf("%s has left %.200s", words[0], got)
		}
	}
}

func TestAnIndexAndEventsFollowALargeDocument(t *testing.T) {
	c := commandtest.Start(t).Connect()
	c.Expect("KEYSET.CREATE docs d:<id> INDEX m7.n JOURNAL 1mb", "+OK")
	c.Do("JSON.SET", "d:1", "$", wide(5000))
	c.Expect("JSON.NUMINCRBY d:1 .m7.n 100", `"107"`)
	c.Expect(`KEYSET.QBE docs '{"m7.n":107}' RETURN 1 m4999.n`, `[["d:1", ["m4999.n", "4999"]]]`)
	c.Expect(`KEYSET.COUNT docs '{"m7.n":7}'`, "0")
	c.Expect("EVENTS.READ __map__:docs 0", "…updated…truncated…")
}
