package commandtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gridis/resp"
)

// Render writes a reply on one line, hiding nothing of its type:
//
//	+OK  -ERR text  1  "text"  nil  nil[]  [1, 2]  {"k": 1}  ~[1]  >[1]  ,1.5  #t  ="txt:text"
func Render(v resp.Value) string {
	switch {
	case v.IsNull() && v.Type == resp.TypeArray:
		return "nil[]"
	case v.IsNull():
		return "nil"
	}
	switch v.Type {
	case resp.TypeInteger:
		return string(v.Text)
	case resp.TypeBulk:
		return quote(v.Text)
	case resp.TypeVerbatim:
		return "=" + quote(v.Text)
	case resp.TypeArray:
		return "[" + strings.Join(renderItems(v), ", ") + "]"
	case resp.TypeSet, resp.TypePush:
		return string(v.Type) + "[" + strings.Join(renderItems(v), ", ") + "]"
	case resp.TypeMap:
		return "{" + strings.Join(renderItems(v), ", ") + "}"
	}
	return string(v.Type) + string(v.Text)
}

func renderItems(v resp.Value) (items []string) {
	for group := range slices.Chunk(v.Items, groupSize(v)) {
		item := Render(group[0])
		if len(group) == 2 {
			item += ": " + Render(group[1])
		}
		items = append(items, item)
	}
	return items
}

func groupSize(v resp.Value) int {
	if v.Type == resp.TypeMap {
		return 2
	}
	return 1
}

// quote prefers single quotes for JSON, which is then easier to read.
func quote(text []byte) string {
	quoted := string(resp.AppendQuoted(nil, text))
	if plain := strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`); strings.Contains(plain, `"`) && !strings.ContainsAny(plain, `\'`) {
		return "'" + plain + "'"
	}
	return quoted
}

// Sorted returns a reply with its items in a fixed order.
func Sorted(v resp.Value) resp.Value {
	type group struct {
		order string
		items []resp.Value
	}
	var groups []group
	for items := range slices.Chunk(v.Items, groupSize(v)) {
		groups = append(groups, group{Render(items[0]), items})
	}
	slices.SortFunc(groups, func(a, b group) int { return strings.Compare(a.order, b.order) })
	v.Items = nil
	for _, g := range groups {
		v.Items = append(v.Items, g.items...)
	}
	return v
}

// RenderAsCLI writes a RESP2 reply as redis-cli shows it.
func RenderAsCLI(v resp.Value) string {
	switch {
	case v.IsNull():
		return "(nil)"
	case v.Type == resp.TypeError:
		return "(error) " + string(v.Text)
	case v.Type == resp.TypeInteger:
		return "(integer) " + string(v.Text)
	case v.Type == resp.TypeBulk:
		return string(resp.AppendQuoted(nil, v.Text))
	case v.Type != resp.TypeArray:
		return string(v.Text)
	case len(v.Items) == 0:
		return "(empty array)"
	}
	var lines []string
	width := len(strconv.Itoa(len(v.Items)))
	for i, item := range v.Items {
		indented := strings.ReplaceAll(RenderAsCLI(item), "\n", "\n"+strings.Repeat(" ", width+2))
		lines = append(lines, fmt.Sprintf("%*d) %s", width, i+1, indented))
	}
	return strings.Join(lines, "\n")
}

// Matches reports whether got is want, in which … stands for any part of a line.
func Matches(want, got string) bool {
	if !strings.Contains(want, "…") {
		return want == got
	}
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$").MatchString(got)
}
