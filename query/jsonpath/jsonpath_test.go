package jsonpath

import (
	"errors"
	"strings"
	"testing"

	"gridis/store"
	"gridis/store/json"
	"gridis/store/storetest"
)

const shop = `{"limit":10,"a b":{"'":1,"\\":2},"é":3,"list":[0,1,2,3,4],"items":[
	{"id":1,"price":8.5,"tags":["x","y"],"name":"Tea"},
	{"id":2,"price":12,"tags":[],"name":"coffee","sold":true},
	{"id":18446744073709551615,"price":null,"tags":["y"],"like":"^t","name":"toast"}]}`

// found has paths with what they find in shop.
var found = map[string]string{
	`$.limit`: `10`, `limit`: `10`, `.limit`: `10`, `["limit"]`: `10`, `$.['limit']`: `10`, `$.é`: `3`, `$.none.more`: ``, `$limit`: ``,
	`$["a b"]['\'']`: `1`, `$['a b']["'","\\"]`: `1 2`, `$["a b"].*`: `1 2`, `$.limit.*`: ``, `$.list.a`: ``, `$[0]`: ``,

	`list[1]`: `1`, `$.list[-1]`: `4`, `$.list[5]`: ``, `$.list[-9]`: `0`, `$.list[ 3, 0,3 ]`: `3 0 3`, `$.list[99999999999999999999]`: ``,
	`$.list[*]`: `0 1 2 3 4`, `$.list[1:3]`: `1 2`, `$.list[-2:]`: `3 4`, `$.list[:-3]`: `0 1`, `$.list[::2]`: `0 2 4`, `$.list[3:1]`: ``,
	`$.list[1::99999999999999999999]`: `1`,

	`$..name`: `"Tea" "coffee" "toast"`, `..tags[0]`: `"x" "y"`, `$.items..[1]`: `{"id":2,"price":12,"tags":[],"name":"coffee","sold":true} "y"`,
	`$.items[0]..*`: `1 8.5 ["x","y"] "Tea" "x" "y"`,

	`$.list[?(@>2)]`: `3 4`, `$.list[?@<=1||@==4]`: `0 1 4`, `$.list[?(@==0||@>2&&@<4)]`: `0 3`, `$.list[?((@==0||@>2)&&@>3)]`: `4`,
	`$.list[?(1.0==@)]`: `1`, `$.list[?(@>="1")]`: ``, `$["a b"][?(@>1)]`: `2`,
	`$.items[?(@.price<$.limit)].id`: `1`, `$.items[?(@.sold)].id`: `2`, `$.items[?(@.price==null)].name`: `"toast"`,
	`$.items[?(@.sold!=true)].name`: `"Tea" "toast"`, `$.items[?(@.tags[*]=="y")].name`: `"Tea" "toast"`,
	`$.items[?(@.id>18446744073709551614)].name`: `"toast"`, `$.items[?(@.tags==$.items[2].tags)].name`: `"toast"`,
	`$.items[?(@.tags[?(@=='x')])].id`: `1`, `$.items[?(@.name=~"(?i)^t")].name`: `"Tea" "toast"`, `$.items[?(@.name=~@.like)].name`: `"toast"`,
	`$.items[?(@.name=~"(")]`: ``,
}

var invalid = []string{
	``, `$.`, `$..`, `$...a`, `$.a b`, `$[`, `$[]`, `$[a]`, `$['a]`, `$['a\n']`, `$['a\`, `$[1,]`, `$[-]`, `$[::0]`, `$[::-1]`, `$[1:2,3]`, "$.\xff", "$.a\x00",
	`$[?]`, `$[?(@.a]`, `$[?(@.a=1)]`, `$[?(@.a==)]`, `$[?(@.a&&)]`, `$[?(@>1.)]`, `$[?(@>- 1)]`, `$[?(@>` + strings.Repeat("9", 400) + `)]`,
	`$[?` + strings.Repeat("(", 1<<20), "$" + strings.Repeat("[?@", 1<<18), "$" + strings.Repeat(".a", MaxParts+1),
}

type caller struct{ gone bool }

func (c caller) Abandoned() bool { return c.gone }

func documentOf(t testing.TB, text string) *json.Document {
	tx := storetest.Begin(t, store.Packing{})
	d, _ := json.Open(tx, []byte("d"))
	v, err := json.Parse(tx, []byte(text))
	if err := errors.Join(err, d.Set(nil, v)); err != nil {
		t.Fatal(err)
	}
	return &d
}

// run also checks that each value is at the address given for it.
func run(t *testing.T, d *json.Document, path string, c caller) (string, error) {
	p, err := Parse([]byte(path))
	if err != nil {
		return "", err
	}
	var texts []string
	s := NewSearch(d, c)
	err = s.Run(p, func(v json.Value) bool {
		text := string(json.AppendText(nil, v))
		if there := json.AppendText(nil, d.Root().At(s.Address())); string(there) != text {
			t.Fatalf("%s finds %.100s at %v, which has %.100s", path, text, s.Address(), there)
		}
		texts = append(texts, text)
		return len(texts) < 1000
	})
	return strings.Join(texts, " "), err
}

func TestPathsFindTheSameInASmallDocumentAndALargeOne(t *testing.T) {
	padded := strings.NewReplacer(`"items":`, `"pad":"`+strings.Repeat("p", 3000)+`","items":`, `"like":`, `"pad":"`+strings.Repeat("p", 3000)+`","like":`)
	for _, text := range []string{shop, padded.Replace(shop)} {
		d := documentOf(t, text)
		for path, want := range found {
			if got, err := run(t, d, path, caller{}); got != want || err != nil {
				t.Errorf("%s finds %s, %v", path, got, err)
			}
		}
	}
}

func TestInvalidPathsAreRefused(t *testing.T) {
	for _, path := range invalid {
		if _, err := Parse([]byte(path)); err == nil {
			t.Errorf("%.40q is taken for a path", path)
		}
	}
}

func TestACostlyPathIsStopped(t *testing.T) {
	d := documentOf(t, strings.Repeat("[", 100)+`"`+strings.Repeat("a", 1<<20)+`"`+strings.Repeat("]", 100))
	exponential := "$" + strings.Repeat("..*", 20) + ".none"
	if _, err := run(t, d, exponential, caller{gone: true}); err != ErrAbandoned {
		t.Errorf("with its caller gone, the search gave %v", err)
	}
	for _, path := range []string{exponential, `$..[?(@=~"[a-z]{1000}b")]`} {
		if _, err := run(t, d, path, caller{}); err != ErrTooCostly {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func FuzzPaths(f *testing.F) {
	for path := range found {
		f.Add(path)
	}
	for _, path := range invalid {
		f.Add(path[:min(len(path), 500)])
	}
	d := documentOf(f, shop)
	f.Fuzz(func(t *testing.T, path string) {
		_, _ = run(t, d, path, caller{gone: true})
		name := []byte(strings.ToValidUTF8(path, ""))
		p, err := Parse(AppendName([]byte("$"), name))
		if err != nil {
			t.Fatal(err)
		}
		if _, last, _ := p.CutName(); string(last) != string(name) {
			t.Fatalf("the name %q is read back as %q", name, last)
		}
	})
}
