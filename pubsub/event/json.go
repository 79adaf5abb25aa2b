package event

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"gridis/resp"
)

// JSON is the text written so far. Each method returns it with more.
//
// It is built by hand because encoding/json replaces bytes that are not UTF-8.
type JSON []byte

// Gap is the event that stands for those that a journal no longer has.
const Gap = `{"type":"gap"}`

// binaryPrefix starts a string that stands for other bytes.
const binaryPrefix = "base64:"

// Begin opens an event with the members that all have. The suffix tells apart events that have one cause.
func (j JSON) Begin(id ID, suffix string, time int64, kind string) JSON {
	j = JSON(id.Append(j.Raw(`{"id":"`))).Raw(suffix).Raw(`"`)
	return j.Member("time").Int(time).Member("type").Text(kind)
}

// Raw adds text that is JSON already.
func (j JSON) Raw(text string) JSON { return append(j, text...) }

// Member starts a member that is not its object's first. The name must need no escapes.
func (j JSON) Member(name string) JSON { return j.Raw(`,"`).Raw(name).Raw(`":`) }

// Int adds a number.
func (j JSON) Int(n int64) JSON { return strconv.AppendInt(j, n, 10) }

// Text adds a string, as Bytes does.
func (j JSON) Text(s string) JSON { return j.Bytes([]byte(s)) }

// ParseBytes returns the bytes that a string written by Bytes stands for.
func ParseBytes(text string) (string, error) {
	encoded, isBinary := strings.CutPrefix(text, binaryPrefix)
	if !isBinary {
		return text, nil
	}
	b, err := base64.StdEncoding.DecodeString(encoded)
	return string(b), err
}

// Bytes adds a string. One that is not UTF-8, or could be mistaken for one, is written in base64 after a prefix.
func (j JSON) Bytes(b []byte) JSON {
	const hex = "0123456789abcdef"
	j = append(j, '"')
	if !utf8.Valid(b) || bytes.HasPrefix(b, []byte(binaryPrefix)) {
		return append(base64.StdEncoding.AppendEncode(j.Raw(binaryPrefix), b), '"')
	}
	for _, c := range b {
		switch {
		case c == '"' || c == '\\':
			j = append(j, '\\', c)
		case c < ' ':
			j = append(j.Raw(`\u00`), hex[c>>4], hex[c&15])
		default:
			j = append(j, c)
		}
	}
	return append(j, '"')
}

// Reply adds a command's reply. An error within it becomes {"error": text}.
func (j JSON) Reply(v resp.Value) JSON {
	switch {
	case v.IsNull():
		return j.Raw("null")
	case v.Type == resp.TypeBool:
		return strconv.AppendBool(j, v.Text[0] == 't')
	case v.Type == resp.TypeInteger, v.Type == resp.TypeDouble && gjson.ValidBytes(v.Text):
		return append(j, v.Text...)
	case v.Type == resp.TypeError:
		return j.Raw(`{"error":`).Bytes(v.Text).Raw("}")
	case v.Type == resp.TypeVerbatim:
		return j.Bytes(v.Text[len("txt:"):])
	case v.Type == resp.TypeMap:
		j = j.Raw("{")
		for i := 0; i < len(v.Items); i += 2 {
			j = j.Comma(i).Bytes(v.Items[i].Text).Raw(":").Reply(v.Items[i+1])
		}
		return j.Raw("}")
	case v.Type == resp.TypeArray, v.Type == resp.TypeSet:
		j = j.Raw("[")
		for i, item := range v.Items {
			j = j.Comma(i).Reply(item)
		}
		return j.Raw("]")
	}
	return j.Bytes(v.Text)
}

// Comma goes before each item of an array or object.
func (j JSON) Comma(index int) JSON {
	if index == 0 {
		return j
	}
	return append(j, ',')
}
