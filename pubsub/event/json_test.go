package event_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"gridis/pubsub/event"
	"gridis/resp"
)

func FuzzBytesAreKept(f *testing.F) {
	for _, seed := range []string{"", "plain", `"\`, "\x00\n\x1f", "é\u2028😀", "\xff", "\xed\xa0\x80", "base64:AA=="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got string
		encoded := event.JSON(nil).Text(text)
		if err := json.Unmarshal(encoded, &got); err != nil {
			t.Fatalf("%s: %v", encoded, err)
		}
		if digits, binary := strings.CutPrefix(got, "base64:"); binary {
			decoded, _ := base64.StdEncoding.DecodeString(digits)
			got = string(decoded)
		}
		if got != text {
			t.Errorf("%q came back as %q", text, got)
		}
	})
}

func TestRepliesAsJSON(t *testing.T) {
	for reply, want := range map[string]string{
		"+OK": `"OK"`, ":-1": "-1", "_": "null", "#f": "false", ",1.5": "1.5", ",inf": `"inf"`, "=6\r\ntxt:hi": `"hi"`,
		"*2\r\n-ERR x\r\n~0": `[{"error":"ERR x"},[]]`, "%2\r\n:1\r\n_\r\n+b\r\n$1\r\nc": `{"1":null,"b":"c"}`,
	} {
		v, _, err := resp.NextValue([]byte(reply + "\r\n"))
		if got := string(event.JSON(nil).Reply(v)); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", reply, got, err, want)
		}
	}
}
