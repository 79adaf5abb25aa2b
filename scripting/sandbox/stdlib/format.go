package stdlib

import (
	"math"
	"strconv"
	"strings"

	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/number"
)

// A directive is one conversion of C's printf, such as %-8.3f.
type directive struct {
	flags     string
	width     int
	precision int // -1 if there is none
	verb      byte
}

func (d directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func format(s *sandbox.State) int {
	template, result, arg := s.String(1), s.Buffer(), 1
	for {
		s.Step(1)
		literal, rest, found := strings.Cut(template, "%")
		result.Add(literal)
		if !found {
			return s.Return(result.Value())
		}
		if template, found = strings.CutPrefix(rest, "%"); found {
			result.Add("%")
			continue
		}
		arg++
		if arg > s.NArgs() {
			s.ArgError(arg, "no value")
		}
		var d directive
		d, template = cutDirective(s, rest)
		d.convert(s, arg, &result)
	}
}

func cutDirective(s *sandbox.State, text string) (d directive, rest string) {
	const flags = "-+ #0"
	rest = strings.TrimLeft(text, flags)
	d.flags = text[:len(text)-len(rest)]
	if len(d.flags) > len(flags) {
		s.Errorf("invalid format (repeated flags)")
	}
	d.width, rest = cutSize(s, rest)
	d.precision = -1
	if strings.HasPrefix(rest, ".") {
		d.precision, rest = cutSize(s, rest[1:])
	}
	if rest == "" {
		return d, ""
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func cutSize(s *sandbox.State, text string) (size int, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	digits := text[:len(text)-len(rest)]
	if len(digits) > 2 {
		s.Errorf("invalid format (width or precision too long)")
	}
	for _, digit := range digits {
		size = size*10 + int(digit-'0')
	}
	return size, rest
}

func (d directive) convert(s *sandbox.State, arg int, result *sandbox.Buffer) {
	switch d.verb {
	case 'd', 'i':
		n := number.Truncate(s.Number(arg))
		d.integer(result, d.sign(n < 0), strings.TrimPrefix(strconv.FormatInt(n, 10), "-"))
	case 'u', 'o', 'x', 'X':
		d.unsigned(result, number.Unsigned(s.Number(arg)))
	case 'e', 'E', 'f', 'g', 'G':
		d.float(result, s.Number(arg))
	case 'c':
		if c := byte(s.Int(arg)); c != 0 {
			d.pad(result, "", string([]byte{c}), false)
		} else if !d.has('-') { // Lua keeps only what comes before the zero
			result.Repeat(' ', d.width-1)
		}
	case 'q':
		quote(result, s.String(arg))
	case 's':
		text := s.String(arg)
		if d.precision >= 0 {
			text = untilZero(text[:min(len(text), d.precision)])
		} else if len(text) < 100 { // a longer one does not go through C
			text = untilZero(text)
		}
		d.pad(result, "", text, false)
	default:
		s.Errorf("invalid option '%%%s' to 'format'", untilZero(string([]byte{d.verb})))
	}
}

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	}
	return ""
}

func (d directive) pad(result *sandbox.Buffer, prefix, body string, mayUseZeros bool) {
	before, zeros, after := d.width-len(prefix)-len(body), 0, 0
	if d.has('-') {
		before, after = 0, before
	} else if mayUseZeros && d.has('0') {
		before, zeros = 0, before
	}
	result.Repeat(' ', before)
	result.Add(prefix)
	result.Repeat('0', zeros)
	result.Add(body)
	result.Repeat(' ', after)
}

func (d directive) integer(result *sandbox.Buffer, prefix, digits string) {
	if d.precision == 0 && digits == "0" {
		digits = ""
	}
	digits = strings.Repeat("0", max(d.precision-len(digits), 0)) + digits
	if d.verb == 'o' && d.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	d.pad(result, prefix, d.inCase(digits), d.precision < 0)
}

func (d directive) unsigned(result *sandbox.Buffer, n uint64) {
	prefix, base := "", 16
	switch {
	case d.verb == 'u':
		base = 10
	case d.verb == 'o':
		base = 8
	case d.has('#') && n != 0:
		prefix = d.inCase("0x")
	}
	d.integer(result, prefix, strconv.FormatUint(n, base))
}

func (d directive) float(result *sandbox.Buffer, n float64) {
	verb, precision, size := d.verb|0x20, d.precision, math.Abs(n)
	if precision < 0 {
		precision = 6
	}
	if verb == 'g' {
		precision = max(precision, 1)
	}
	finite := size <= math.MaxFloat64
	digits := string(number.AppendFloat(nil, size, verb, precision))
	if finite && d.has('#') {
		digits = withPoint(digits, verb, precision)
	}
	d.pad(result, d.sign(math.Signbit(n)), d.inCase(digits), finite)
}

// withPoint puts back the point and the trailing zeros that the # flag keeps.
func withPoint(digits string, verb byte, precision int) string {
	mantissa, exponent := digits, ""
	if i := strings.IndexByte(digits, 'e'); i >= 0 {
		mantissa, exponent = digits[:i], digits[i:]
	}
	significant := max(len(strings.TrimLeft(strings.Replace(mantissa, ".", "", 1), "0")), 1)
	if !strings.Contains(mantissa, ".") {
		mantissa += "."
	}
	if verb == 'g' {
		mantissa += strings.Repeat("0", precision-significant)
	}
	return mantissa + exponent
}

func (d directive) inCase(text string) string {
	if d.verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

func quote(result *sandbox.Buffer, text string) {
	result.Add(`"`)
	for i := range len(text) {
		switch c := text[i]; c {
		case '"', '\\', '\n':
			result.AddBytes('\\', c)
		case '\r':
			result.Add(`\r`)
		case 0:
			result.Add(`\000`)
		default:
			result.AddBytes(c)
		}
	}
	result.Add(`"`)
}
