package dump_test

import (
	"strings"
	"testing"

	"gridis/command/commandtest"
)

// documentBody is a value of the type ReJSON-RL, in one of its encodings, without the footer.
func documentBody(version byte, parts string) string {
	return "\x07\x81\x45\xe2\x52\x38\xdf\x91\x2c" + string(version) + parts + "\x00"
}

// moduleString takes text of under 16 KB.
func moduleString(text string) string {
	return "\x05" + string([]byte{0x40 | byte(len(text)>>8), byte(len(text))}) + text
}

func cborBody(cbor string) string { return documentBody(4, moduleString(cbor)) }

func TestADocumentIsDumpedAsItsText(t *testing.T) {
	c := connect(commandtest.Start(t))
	c.Expect(`JSON.SET d $ '{"a": [1.0]}'`, "+OK")
	if got, want := string(c.Do("DUMP", "d").Text), documentBody(3, "\x05\x0b"+`{"a":[1.0]}`)+"\x09\x00"; !strings.HasPrefix(got, want) {
		t.Errorf("the payload is %q", got)
	}
	long := "[" + strings.Repeat(`{"n":-1,"s":"\n"},`, 20_000) + "0]"
	c.Do("JSON.SET", "d", "$", long)
	c.Do("RESTORE", "copy", "0", string(c.Do("DUMP", "d").Text))
	if got := c.Do("JSON.GET", "copy").Text; string(got) != long {
		t.Errorf("the copy is %.100s", got)
	}
}

func TestEveryEncodingOfADocumentIsRestored(t *testing.T) {
	c := connect(commandtest.Start(t))
	for body, want := range map[string]string{
		documentBody(0, "\x02\x20\x02\x01\x02\x40\x80\x05\x01a\x02\x40\x40\x02\x03\x02\x01\x02\x10\x05\x011\x02\x08\x02\x07"): `{"a":[null,true,7]}`,
		documentBody(2, moduleString(`[1]`)+"\x02\x01\x05\x01i\x05\x01f"):                                                     `[1]`,

		cborBody("\xa2\x61z\x83\xf6\xf5\xf4\x61a\x62é"):                                                  `{"z":[null,true,false],"a":"é"}`,
		cborBody("\x83\x18\x64\x39\x03\xe7\x1b\xff\xff\xff\xff\xff\xff\xff\xff"):                         `[100,-1000,18446744073709551615]`,
		cborBody("\x83\xf9\x3e\x00\xfa\x47\xc3\x50\x00\xfb\x3f\xf1\x99\x99\x99\x99\x99\x9a"):             `[1.5,100000.0,1.1]`,
		cborBody("\x83\xd8\x48\x42\xff\x01\xd8\x45\x42\x00\x80\xd8\x4e\x44\xfe\xff\xff\xff"):             `[[-1,1],[32768],[-2]]`,
		cborBody("\x83\xd8\x54\x42\xcd\x34\xd8\x55\x44\x9a\x99\x99\x3e\xda\x00\x01\x00\x00\x42\x9a\x3e"): `[[0.3],[0.3],[0.3]]`,
	} {
		if reply := c.Do("RESTORE", "d", "0", sealed(body), "REPLACE"); string(reply.Text) != "OK" {
			t.Errorf("%s: %s", want, reply.Text)
		}
		if got := c.Do("JSON.GET", "d").Text; string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestACorruptDocumentIsRefused(t *testing.T) {
	c := connect(commandtest.Start(t))
	for body, want := range map[string]string{
		documentBody(3, moduleString(`[1`)):              "invalid JSON",
		documentBody(3, moduleString(`1`)+"\x02\x01"):    "more follows",
		documentBody(5, ""):                              "of encoding 5",
		cborBody("\x9b\xff\xff\xff\xff\xff\xff\xff\xff"): "cut short",
		cborBody("\xa1\x01\x01"):                         "wrong type",
		cborBody("\x61\xff"):                             "not UTF-8",
		cborBody("\xf9\x7c\x00"):                         "not finite",
		cborBody("\xd8\x55\x41\x00"):                     "array of numbers",
		cborBody("\xc1\x40"):                             "array of numbers",
		cborBody(strings.Repeat("\x81", 10_000)):         "127 levels",
	} {
		if got := string(c.Do("RESTORE", "d", "0", sealed(body)).Text); !strings.Contains(got, want) {
			t.Errorf("%.40q: got %s, want %s", body, got, want)
		}
	}
	c.Expect("EXISTS d", "0")
}
