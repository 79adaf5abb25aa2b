package expression

import (
	"errors"
	"fmt"
	"strings"
)

// The functions of text work on bytes, as Redis's do. Those that return a part
// of their argument copy it, or a short result would keep a long text in memory.

// maxSplitItems is where split stops, as in Redis.
const maxSplitItems = 1024

// recasing makes lower or upper, which change only ASCII letters, and give null for what is not text.
func recasing(from, to byte) function {
	return function{1, 1, nil, func(_ *Evaluator, args []Value) (Value, error) {
		if args[0].kind != Text {
			return NullValue(), nil
		}
		text := []byte(args[0].text)
		for i, c := range text {
			if c-from <= 'z'-'a' {
				text[i] = c - from + to
			}
		}
		return TextValue(string(text)), nil
	}}
}

func strlen(_ *Evaluator, args []Value) (Value, error) {
	return NumberValue(float64(len(args[0].text))), nil
}

func startswith(_ *Evaluator, args []Value) (Value, error) {
	return truthValue(strings.HasPrefix(args[0].text, args[1].text)), nil
}

// contains counts the occurrences of a part, which may overlap.
func contains(ev *Evaluator, args []Value) (Value, error) {
	text, part := args[0].text, args[1].text
	if part == "" {
		return NumberValue(float64(len(text) + 1)), nil
	}
	for count := 0; ; count++ {
		at := strings.Index(text, part)
		if at < 0 {
			return NumberValue(float64(count)), nil
		}
		if err := ev.handle(len(part)); err != nil {
			return Value{}, err
		}
		text = text[at+1:]
	}
}

// substr takes an offset, from the end if negative, and a length, or if negative the bytes to leave off the end.
// As in Redis, an offset before the start gives nothing.
func substr(_ *Evaluator, args []Value) (Value, error) {
	text := args[0].text
	if args[1].number <= -float64(len(text)+1) {
		return TextValue(""), nil
	}
	text = text[position(args[1].number, len(text)):]
	return TextValue(strings.Clone(text[:position(args[2].number, len(text))])), nil
}

// position turns any number into an index from 0 to size. A negative one counts from the end.
func position(n float64, size int) int {
	switch {
	case n >= 0:
		return int(min(n, float64(size)))
	case n <= -1:
		return size - int(min(-n, float64(size)))
	}
	return 0
}

// split cuts text at each of some characters, strips others from the pieces, and keeps those that are not empty.
func split(ev *Evaluator, args []Value) (Value, error) {
	separators, strip := byteSet(","), byteSet(" ")
	if len(args) > 1 {
		separators = byteSet(args[1].text)
	}
	if len(args) > 2 {
		strip = byteSet(args[2].text)
	}
	var items []Value
	for text := args[0].text; text != "" && len(items) < maxSplitItems; {
		end := 0
		for end < len(text) && !separators[text[end]] {
			end++
		}
		piece := text[:end]
		text = text[min(end+1, len(text)):]
		for piece != "" && strip[piece[0]] {
			piece = piece[1:]
		}
		for piece != "" && strip[piece[len(piece)-1]] {
			piece = piece[:len(piece)-1]
		}
		if piece != "" {
			items = append(items, TextValue(strings.Clone(piece)))
		}
	}
	list := ListValue(items)
	return list, ev.handle(list.Size())
}

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// format puts its other arguments in the places of %s in the first. The result
// is little longer than the arguments, which are counted against MaxTextBytes.
//
//nolint:staticcheck // the errors are in Redis's words
func format(_ *Evaluator, args []Value) (Value, error) {
	var out strings.Builder
	layout, args := args[0].text, args[1:]
	for {
		before, after, found := strings.Cut(layout, "%")
		out.WriteString(before)
		switch {
		case !found:
			return TextValue(out.String()), nil
		case after == "":
			return Value{}, errors.New("Bad format string!")
		case after[0] == '%':
			out.WriteByte('%')
		case len(args) == 0:
			return Value{}, errors.New("Not enough arguments for format")
		case after[0] != 's':
			return Value{}, errors.New("Unknown format specifier passed")
		case args[0].kind == Null:
			out.WriteString("(null)")
			args = args[1:]
		default:
			out.WriteString(args[0].String())
			args = args[1:]
		}
		layout = after[1:]
	}
}

func toNumber(_ *Evaluator, args []Value) (Value, error) {
	n, ok := args[0].Number()
	if !ok {
		return Value{}, fmt.Errorf("to_number: cannot convert string '%.64s'", args[0].text)
	}
	return NumberValue(n), nil
}

func toText(_ *Evaluator, args []Value) (Value, error) { return TextValue(args[0].String()), nil }
