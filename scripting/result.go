package scripting

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"gridis/resp"
	"gridis/scripting/sandbox"
	"gridis/scripting/sandbox/number"
)

// resultWriter writes a run's result as a reply. Its first error ends the writing.
type resultWriter struct {
	*resp.Writer
	m *machine
	// lossless keeps the fractions and the named fields that Redis drops.
	lossless     bool
	start        int
	depth, count int
	err          error
}

func (m *machine) writeResult(result lua.LValue) error {
	w := resultWriter{Writer: m.Reply, m: m, lossless: m.kind == processorKind, start: m.Reply.Len()}
	w.value(result)
	return w.err
}

func (w *resultWriter) value(v lua.LValue) {
	if w.err != nil {
		return
	}
	switch v := v.(type) {
	case lua.LString:
		w.String(string(v))
	case lua.LNumber:
		w.number(float64(v))
	case lua.LBool:
		w.boolean(bool(v))
	case *lua.LTable:
		w.table(v)
	default:
		w.Null()
	}
	// A small value can stand for a huge reply, by holding one table many times.
	w.count++
	if w.err == nil && w.count%1024 == 0 {
		w.err = w.m.Poll()
	}
	if int64(w.Len()-w.start) > w.m.Limits.MemoryBytes {
		w.err = w.m.Limits.errMemory()
	}
}

func (w *resultWriter) number(n float64) {
	if w.lossless && (n != math.Trunc(n) || n < math.MinInt64 || n >= math.MaxInt64) {
		w.Double(n)
	} else {
		w.Int64(number.Truncate(n))
	}
}

func (w *resultWriter) boolean(b bool) {
	switch {
	case w.m.reply.Protocol == resp.RESP3: // the script's own, from redis.setresp
		w.Bool(b)
	case b:
		w.Int(1)
	default:
		w.Null()
	}
}

func (w *resultWriter) table(t *lua.LTable) {
	w.depth++
	if w.depth > w.m.Limits.ReplyDepth {
		w.err = resp.Error("ERR reached lua stack limit")
		if w.lossless {
			w.err = errLimit("reply depth", int64(w.m.Limits.ReplyDepth), "levels", "script-max-reply-depth")
		}
	} else if err := errorIn(t); err != nil {
		w.Error(err.Error())
	} else if w.lossless {
		w.wholeTable(t)
	} else if !w.tagged(t) {
		w.sequence(t)
	}
	w.depth--
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// tagged writes a table such as {ok=...} that stands for a type of reply, or reports that it is none.
func (w *resultWriter) tagged(t *lua.LTable) bool {
	if text, is := t.RawGetString("ok").(lua.LString); is {
		w.Status(string(text))
	} else if n, is := t.RawGetString("double").(lua.LNumber); is {
		w.Double(float64(n))
	} else if digits, is := t.RawGetString("big_number").(lua.LString); is {
		w.Number(resp.TypeBigNumber, []byte(lineBreaks.Replace(string(digits))))
	} else if format, text, is := verbatimIn(t); is {
		w.Verbatim((format + "   ")[:3], text)
	} else if pairs, is := t.RawGetString("map").(*lua.LTable); is {
		w.pairs(pairs)
	} else if members, is := t.RawGetString("set").(*lua.LTable); is {
		w.Set(size(members))
		for member := range sandbox.Pairs(members) {
			w.value(member)
		}
	} else {
		return false
	}
	return true
}

func verbatimIn(t *lua.LTable) (format, text string, found bool) {
	parts, found := t.RawGetString("verbatim_string").(*lua.LTable)
	if !found {
		return "", "", false
	}
	f, hasFormat := parts.RawGetString("format").(lua.LString)
	s, hasText := parts.RawGetString("string").(lua.LString)
	return string(f), string(s), hasFormat && hasText
}

// sequence writes the items up to the first nil.
func (w *resultWriter) sequence(t *lua.LTable) {
	length := 0
	for t.RawGetInt(length+1) != lua.LNil {
		length++
	}
	w.Array(length)
	for i := 1; i <= length; i++ {
		w.value(t.RawGetInt(i))
	}
}

func (w *resultWriter) pairs(t *lua.LTable) {
	w.Map(size(t))
	for key, value := range sandbox.Pairs(t) {
		w.value(key)
		w.value(value)
	}
}

// wholeTable writes an array, with nulls in its gaps, if that holds all of the table and is not mostly gaps.
func (w *resultWriter) wholeTable(t *lua.LTable) {
	const freeGaps = 16
	count, last := 0, 0.0
	for key := range sandbox.Pairs(t) {
		index, _ := key.(lua.LNumber)
		count++
		if index < 1 || float64(index) != math.Trunc(float64(index)) {
			index = math.MaxFloat64
		}
		last = max(last, float64(index))
	}
	switch {
	case last <= float64(2*count+freeGaps):
		w.Array(int(last))
		for i := range int(last) {
			w.value(sandbox.Get(t, lua.LNumber(i+1)))
		}
	case count > 1 || !w.tagged(t):
		w.pairs(t)
	}
}

func size(t *lua.LTable) (n int) {
	for range sandbox.Pairs(t) {
		n++
	}
	return n
}
