package json

import (
	"errors"
	"strconv"
	"sync"

	"gridis/command"
	"gridis/query/jsonpath"
	"gridis/resp"
	"gridis/store"
	"gridis/store/json"
)

// This file writes values as replies.

// maxTextBytes is more than any document's text needs without white space.
const maxTextBytes = 6 * json.MaxBytes

var errTextTooLong = errors.New("the JSON text would be longer than 3 GB")

// A textReply writes a string of printed JSON. If that is long, it is first only measured,
// and then printed again, so that the reply can leave as it is made.
type textReply struct {
	printer json.Printer
	call    *command.Call
	length  int    // of what has been drained
	held    []byte // all of that, if it is at most maxHeldBytes
	sending bool
}

const maxHeldBytes, printedBytesPerStep = 512 << 10, 16

var textReplies = sync.Pool{New: func() any {
	r := new(textReply)
	r.printer.Drain = r.drain
	return r
}}

func writePrinted(c *command.Call, style json.Style, text func(*json.Printer)) error {
	r := textReplies.Get().(*textReply)
	defer r.release()
	defer c.Tx.Repay(c.Tx.Borrowed())
	p := &r.printer
	r.call = c
	p.Reset(style)
	text(p)
	switch {
	case r.length == 0:
		c.Tx.Work(1 + len(p.Text)/printedBytesPerStep)
		c.Reply.Bulk(p.Text)
		return nil
	case r.length > maxTextBytes:
		return errTextTooLong
	case p.Stopped():
		return jsonpath.ErrAbandoned
	}
	c.Reply.BeginBulk(r.length + len(p.Text))
	if r.length <= maxHeldBytes {
		c.Reply.Raw(r.held)
	} else {
		r.sending = true
		p.Reset(style)
		text(p)
	}
	c.Reply.Raw(p.Text)
	c.Reply.EndBulk()
	return nil
}

func (r *textReply) drain(text []byte) (more bool) {
	c := r.call
	c.Tx.Work(len(text) / printedBytesPerStep)
	if r.sending {
		c.Reply.Raw(text)
		return true
	}
	r.length += len(text)
	if r.length <= maxHeldBytes {
		r.held = append(store.Grow(c.Tx, r.held, len(text)), text...)
	}
	return r.length <= maxTextBytes && !c.Abandoned()
}

func (r *textReply) release() {
	r.printer.Reset(json.Style{})
	*r = textReply{printer: r.printer}
	textReplies.Put(r)
}

// printFound prints an array of values, or for a dotted path the one value.
func printFound(p *json.Printer, values []json.Value, legacy bool) {
	if legacy {
		p.Value(values[0])
		return
	}
	p.Begin(json.Array)
	for i := 0; i < len(values) && !p.Stopped(); i++ {
		p.Item(json.Array, nil)
		p.Value(values[i])
	}
	p.End(json.Array)
}

func writeText(c *command.Call, v json.Value) error { return layout{}.write(c, v) }

// A layout is the form in which a command has been asked to give values.
type layout struct {
	json.Style
	expansion expansion
}

// An expansion says how much of a value is given in RESP3's own types, instead of as text.
type expansion uint8

const (
	expandNothing expansion = iota
	expandScalars           // other than strings
	expandAll
)

// readFormat reads what follows FORMAT. asText is the command's word for its usual form.
func readFormat(c *command.Call, o *command.Options, asText string) (e expansion) {
	switch {
	case o.Accept("EXPAND"):
		e = expandAll
	case o.Accept("EXPAND1"):
		e = expandScalars
	case !o.Accept(asText):
		o.Fail(resp.Error("ERR wrong reply format"))
	}
	if c.Reply.Protocol != resp.RESP3 {
		o.Fail(resp.Error("ERR FORMAT argument is not supported on RESP2"))
	}
	return e
}

func (l layout) write(c *command.Call, v json.Value) error {
	if l.expansion == expandAll || l.expansion == expandScalars && v.Kind() < json.String {
		return writeExpanded(c, v)
	}
	return writePrinted(c, l.Style, func(p *json.Printer) { p.Value(v) })
}

// writeExpanded writes a value in RESP's own types. It returns an error only to fit where other forms do.
func writeExpanded(c *command.Call, v json.Value) error {
	expand(c, v, false)
	return nil
}

// expand with marked gives JSON.RESP's form, whose booleans and brackets are statuses.
func expand(c *command.Call, v json.Value, marked bool) {
	c.Tx.Work(1)
	w, kind := c.Reply, v.Kind()
	switch n, isInt := v.Int(); {
	case isInt:
		w.Int64(n)
	case kind.IsNumeric():
		w.Double(v.Float())
	case kind == json.String:
		w.Bulk(v.Text())
	case kind == json.Boolean && marked:
		w.Status(strconv.FormatBool(v.Bool()))
	case kind == json.Boolean:
		w.Bool(v.Bool())
	case kind == json.Array && marked:
		w.Array(1 + v.Len())
		w.Status("[")
	case kind == json.Array:
		w.Array(v.Len())
	case kind == json.Object && marked:
		w.Array(1 + 2*v.Len())
		w.Status("{")
	case kind == json.Object:
		w.Map(v.Len())
	default:
		w.Null()
	}
	for item := v.Items(0); item.Next(); {
		if kind == json.Object {
			w.Bulk(item.Name)
		}
		expand(c, item.Value, marked)
	}
}
