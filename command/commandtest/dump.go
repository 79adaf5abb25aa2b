package commandtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gridis/resp"
)

// Dump describes the keys of the selected database, a line each, through
// ordinary commands on a RESP3 connection. Unless exact, it leaves out whatever
// follows from the clock or from how the server stores things.
func (c *Conn) Dump(exact bool) (lines []string) {
	c.t.Helper()
	for _, key := range c.Do("KEYS", "*").Items {
		lines = append(lines, c.DumpKey(string(key.Text), exact))
	}
	slices.Sort(lines)
	return lines
}

// DumpKey is one line of Dump.
func (c *Conn) DumpKey(key string, exact bool) string {
	c.t.Helper()
	deadline := func(v resp.Value) string {
		if v.N > 0 && !exact {
			return "expires"
		}
		return Render(v)
	}
	kind := string(c.Do("TYPE", key).Text)
	parts := []string{strconv.Quote(key), kind, deadline(c.Do("PEXPIRETIME", key))}
	add := func(v resp.Value) { parts = append(parts, Render(v)) }
	switch kind {
	case "string":
		add(c.Do("GET", key))
	case "list":
		add(c.Do("LRANGE", key, "0", "-1"))
	case "set":
		add(Sorted(c.Do("SMEMBERS", key)))
	case "zset":
		add(Respelled(c.Do("ZRANGE", key, "0", "-1", "WITHSCORES")))
	case "hash":
		pairs := Sorted(c.Do("HGETALL", key))
		add(pairs)
		ask := []string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(pairs.Items) / 2)}
		for pair := range slices.Chunk(pairs.Items, 2) {
			ask = append(ask, string(pair[0].Text))
		}
		for _, v := range c.Do(ask...).Items {
			parts = append(parts, deadline(v))
		}
	case "array":
		add(c.Do("ARSCAN", key, "0", "18446744073709551614"))
		add(c.Do("ARNEXT", key))
	case "ReJSON-RL":
		add(c.Do("JSON.GET", key))
	case "vectorset":
		for _, v := range c.vectorSetContents(key, exact) {
			add(v)
		}
	case "stream":
		add(streamContents(c.Do("XINFO", "STREAM", key, "FULL", "COUNT", "0"), exact))
	}
	return strings.Join(parts, " ")
}

// vectorSetContents has the graph only if exact.
func (c *Conn) vectorSetContents(key string, exact bool) []resp.Value {
	const settings, attributeCount = 8, 13 // in VINFO's items
	info := c.Do("VINFO", key).Items
	contents := append(info[:settings:settings], info[attributeCount])
	for _, element := range c.Do("VRANGE", key, "-", "+").Items {
		name := string(element.Text)
		contents = append(contents, element, Respelled(c.Do("VEMB", key, name, "RAW")), c.Do("VGETATTR", key, name))
		if exact {
			for _, layer := range c.Do("VLINKS", key, name).Items {
				contents = append(contents, Sorted(layer))
			}
		}
	}
	return contents
}

// streamExtras are the parts of XINFO STREAM that tell of layout, and those that came after the stored
// fixtures were recorded, for as long as they have their usual values.
var streamExtras = regexp.MustCompile(`^(radix-tree-.*|idmp-.* 100|(pids|iids|nacked)-.* 0)$`)

// streamContents is XINFO STREAM FULL without streamExtras and, unless exact, with all its times the same.
func streamContents(v resp.Value, exact bool) resp.Value {
	const earliestTime = 1e11
	if !exact && v.Type == resp.TypeInteger && v.N > earliestTime {
		return resp.Value{Token: resp.Token{Type: resp.TypeBulk, Text: []byte("some time")}}
	}
	items := v.Items
	v.Items = nil
	for group := range slices.Chunk(items, groupSize(v)) {
		if v.Type == resp.TypeMap && streamExtras.MatchString(fmt.Sprintf("%s %d", group[0].Text, group[1].N)) {
			continue
		}
		for _, item := range group {
			v.Items = append(v.Items, streamContents(item, exact))
		}
	}
	return v
}

// Difference describes the first line in which two dumps differ, or is "".
func Difference(got, want []string) string {
	end := []string{"(no more keys)"}
	got, want = slices.Concat(got, end), slices.Concat(want, end)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return Contrast(got[i], want[i])
		}
	}
	return ""
}

// Contrast shows two long texts around the place where they part.
func Contrast(got, want string) string {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if skip := same - 200; skip > 40 {
		got, want = got[:40]+"…"+got[skip:], want[:40]+"…"+want[skip:]
	}
	return fmt.Sprintf(" got: %.500s\nwant: %.500s", got, want)
}
