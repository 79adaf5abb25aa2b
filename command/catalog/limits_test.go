package catalog_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"gridis/command/commandtest"
	"gridis/conf"
	"gridis/resp"
)

// numbered repeats a format with the numbers from 1 to n.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func letters(n int) string { return strings.Repeat("a", n) }

// probes give, for rows of the table of limits, commands whose last takes that thing to n.
var probes = map[string]func(n int) string{
	"Tracking prefixes of a client":           func(n int) string { return "CLIENT TRACKING ON BCAST" + numbered(" PREFIX %d:", n) },
	"A tenant's name":                         func(n int) string { return "TENANT.CREATE " + letters(n) + " PASSWORD p" },
	"A user's name":                           func(n int) string { return "ACL SETUSER " + letters(n) },
	"Levels in a JSON document":               func(n int) string { return "JSON.SET d $ " + strings.Repeat("[", n) + strings.Repeat("]", n) },
	"Selectors and operands in a JSON path":   func(n int) string { return "JSON.GET d $" + strings.Repeat(".a", n) },
	"Levels of filters and parentheses in it": func(n int) string { return "JSON.GET d $" + strings.Repeat("[?@", n) + strings.Repeat("]", n) },
	"A regular expression in it":              func(n int) string { return `JSON.SET d $ '["a"]'` + "\n" + `JSON.GET d '$[?@=~"` + letters(n) + `"]'` },
	"Indexes that `ARGETRANGE` reads":         func(n int) string { return "ARGETRANGE a 1 " + strconv.Itoa(n) },
	"Predicates of `ARGREP`":                  func(n int) string { return "ARGREP a - +" + numbered(" EXACT %d", n) },
	"A regular expression in one":             func(n int) string { return "ARGREP a - + RE " + letters(n) },
	"Keysets of a tenant":                     func(n int) string { return numbered("KEYSET.CREATE k%d k:*\n", n) },
	"A keyset's name":                         func(n int) string { return "KEYSET.CREATE " + letters(n) + " k:*" },
	"A pattern":                               func(n int) string { return "KEYSET.CREATE k *" + letters(n-1) },
	"Attributes in a pattern":                 func(n int) string { return "KEYSET.CREATE k " + numbered("<a%d>:", n) },
	"Indexes of a keyset":                     func(n int) string { return "KEYSET.CREATE k k:*" + numbered(" INDEX a%d", n) },
	"An indexed attribute's name":             func(n int) string { return "KEYSET.CREATE k k:* INDEX " + letters(n) },
	"Attributes after `RETURN`":               func(n int) string { return "KEYSET.QBE k:* ALL RETURN " + strconv.Itoa(n) + numbered(" a%d", n) },
	"Fields of an index":                      func(n int) string { return "FT.CREATE i SCHEMA" + numbered(" f%d TAG", n) },
	"`TEXT` fields among them":                func(n int) string { return "FT.CREATE i SCHEMA" + numbered(" f%d TEXT", n) },
	"A field's name or path":                  func(n int) string { return "FT.CREATE i SCHEMA " + letters(n) + " TAG" },
	"Aliases of an index":                     func(n int) string { return "FT.CREATE i SCHEMA f TAG" + numbered("\nFT.ALIASADD a%d i", n) },
	"Words, stems and vectors that it seeks": func(n int) string {
		return "FT.CREATE i SCHEMA f TEXT NOSTEM\nFT.SEARCH i '" + numbered(" w%d", n) + "'"
	},
	"Fields after `RETURN` or `LOAD`": func(n int) string {
		return "FT.CREATE i SCHEMA f TAG\nFT.SEARCH i * RETURN " + strconv.Itoa(n) + numbered(" a%d", n)
	},
	"Columns of an aggregate":           func(n int) string { return "KEYSET.AGGREGATE k:* ALL" + numbered(" SUM a%d", n) },
	"Local variables of a Lua function": func(n int) string { return "EVAL '" + numbered("local a%d ", n) + "' 0" },
	"A processor's name":                func(n int) string { return "PROCESSOR.DEPLOY " + letters(n) + " return" },
	"A timer's name":                    func(n int) string { return "TIMER.SET " + letters(n) + " EVERY 9999" },
	"A cron expression":                 func(n int) string { return fmt.Sprintf("TIMER.SET t CRON '%*s'", n, "0 0 * * *") },
	"Due times from `TIMER.NEXT`":       func(n int) string { return "TIMER.SET t EVERY 9999\nTIMER.NEXT t " + strconv.Itoa(n) },
}

func TestTheTableOfLimitsIsTrue(t *testing.T) {
	probed := 0
	for line := range strings.Lines(readFile(t, "../../docs/limits.md")) {
		cells := strings.Split(strings.ReplaceAll(line, "| |", "|  |"), " | ")
		if len(cells) < 4 || cells[0] == "| What" {
			continue
		}
		what, limit, name := strings.TrimPrefix(cells[0], "| "), cells[1], strings.Trim(cells[2], "` |")
		n, err := conf.ParseSize(limit)
		if probe := probes[what]; probe != nil {
			probed++
			if err != nil || refuses(t, probe(n)) || !refuses(t, probe(n+1)) {
				t.Errorf("%s: the limit is not %s", what, limit)
			}
		} else if name != "" {
			setting, known := conf.Defaults().Lookup(name)
			if first, _, _ := strings.Cut(limit, ","); !known || !strings.Contains(" "+setting.Default+" ", " "+first+" ") {
				t.Errorf("%s: the default of %s is %q, not %s", what, name, setting.Default, limit)
			}
		}
	}
	if probed != len(probes) {
		t.Errorf("only %d of the %d probes have a row", probed, len(probes))
	}
}

// refuses runs lines on a new server, and reports whether the last gets an error.
func refuses(t *testing.T, lines string) bool {
	c := commandtest.Start(t, "--requirepass", "p").Connect()
	reply := c.Do("AUTH", "p")
	for line := range strings.Lines(lines) {
		reply = c.Do(commandtest.Split(t, line)...)
	}
	return reply.Type == resp.TypeError
}
