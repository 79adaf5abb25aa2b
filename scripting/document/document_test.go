package document

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSet(t *testing.T) {
	for _, c := range []struct{ before, path, after string }{
		{`{"a": 1, "big": 12345678901234567890}`, "a", `{"a": 7, "big": 12345678901234567890}`},
		{`{}`, "a.5.b", `{"a":{"5":{"b":7}}}`},
		{`{"a":null}`, "a.b", `{"a":{"b":7}}`},
		{`{"a":[1]}`, "a.1", `{"a":[1,7]}`},
		{`{"a":[{}]}`, "a.0.b", `{"a":[{"b":7}]}`},
		{`{"ab":1}`, "a*", `{"ab":1,"a*":7}`},
		{`{}`, "-1", `{"-1":7}`},
		{`{"a":[1]}`, "a.2", ""},
		{`{"a":[1]}`, "a.-1", ""},
		{`{"a":[1]}`, "a.#", ""},
		{`{"a":1}`, "a.b", ""},
		{`{}`, "a..b", ""},
		{`{}`, "\xd0", ""},
		{`{}`, strings.Repeat("a.", maxParts) + "a", ""},
	} {
		got, err := Object(c.before).Set(c.path, "7")
		if refused := c.after == ""; refused != (err != nil) || !refused && string(got) != c.after {
			t.Errorf("setting %s in %s gave %s, %v", c.path, c.before, got, err)
		}
	}
}

func TestParseTakesOnlyObjects(t *testing.T) {
	for _, text := range []string{"", " ", "[]", "1", `{"a":}`, `{"a":` + strings.Repeat("[", 1<<20)} {
		if _, isObject := Parse([]byte(text)); isObject {
			t.Errorf("%.20q passed for an object", text)
		}
	}
}

func FuzzWhatIsSetCanBeReadAndRemoved(f *testing.F) {
	for _, path := range []string{"a", "a.b", "l.1", "l.0.x", "@this", "#", ":a", `q\`, "x|y", `"`, "{a}", "[0]", "!true", "é\x00", "0"} {
		f.Add(path, "a \"value\"\n\xff")
	}
	f.Fuzz(func(t *testing.T, path, value string) {
		set, err := Object(` {"a": {"b": 1}, "l": [{}], "other": 2}`).Set(path, Quote(value))
		if err != nil {
			return
		}
		if got, _ := set.Get(path); !json.Valid([]byte(set)) || got != Quote(value) {
			t.Fatalf("%q is %q in %s", path, got, set)
		}
		removed, found, err := set.Remove(path)
		if err != nil || !found || !json.Valid([]byte(removed)) || len(removed) >= len(set) {
			t.Fatalf("removing %q from %s gave %s, %v", path, set, removed, err)
		}
	})
}
