// Package resp is the Redis wire protocol: requests in, RESP2 and RESP3 replies out.
package resp

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
)

// Limits bounds a request.
type Limits struct {
	// Neither may be under 1 MB, which is more than any short request has.
	BulkBytes, RequestBytes int
	// Unauthenticated applies the far smaller limits for a client that has not logged in.
	Unauthenticated bool
}

const (
	maxLineBytes = 64 << 10
	maxArguments = math.MaxInt32

	maxUnauthenticatedArguments    = 10
	maxUnauthenticatedBulkBytes    = 4 << 10
	maxUnauthenticatedRequestBytes = 8 << 10
)

// ErrOversized refuses a request past Limits.RequestBytes.
const ErrOversized ProtocolError = "request is larger than client-query-buffer-limit"

// ProtocolError is input that is not a request. The stream cannot be resumed after one.
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

// Parser splits a stream into requests. Whole requests are read in place. An
// unfinished one is copied, and only its new bytes are looked at as they come,
// so time and memory follow the bytes received, never by far a length that they declare.
type Parser struct {
	input []byte  // not yet returned
	own   *buffer // if input is in it

	// Progress through an unfinished request.
	checked   int
	missing   int // arguments after the checked bytes
	arguments int // in all
	wanted    int // the input's length once the next argument has come, if that is known
}

// Feed adds bytes, which must stay unchanged until Suspend.
func (p *Parser) Feed(data []byte) {
	if len(p.input) == 0 {
		p.input, p.own = data, nil
		return
	}
	if need := len(p.input) + len(data); p.own == nil || need > cap(p.own.bytes) {
		p.keep(p.roomFor(need))
	}
	p.own.bytes = append(p.own.bytes, data...)
	p.input = p.own.bytes
}

// roomFor is the size of the buffer that replaces one which is too small for so many bytes.
func (p *Parser) roomFor(need int) int {
	// A long argument gets room for all of itself once a fair part has come, since each move holds two copies.
	const trustedPart, tailBytes = 16, 512 << 10
	switch {
	case need < p.wanted/trustedPart:
	case p.wanted > 1<<mostBufferBits:
		return max(p.wanted+tailBytes, need+need/2*min(p.missing-1, 1), need)
	case p.wanted > 2*len(p.input):
		return max(p.wanted+len("\r\n"), need)
	}
	return max(need, 2*len(p.input))
}

// HeldBytes is the memory that unfinished requests will hold once so many more bytes have been fed.
func (p *Parser) HeldBytes(more int) int {
	const argumentBytes = 48 // in a list that grows
	if len(p.input) == 0 {
		return 0
	}
	held := argumentBytes * (p.arguments - p.missing)
	if need := len(p.input) + more; p.own == nil || need > cap(p.own.bytes) {
		return held + p.roomFor(need)
	}
	return held + cap(p.own.bytes)
}

// Wanted is how long the unfinished request is at least, by what it has declared.
func (p *Parser) Wanted() int { return p.wanted }

// Suspend keeps whatever is left over, and ends the life of the arguments returned so far.
func (p *Parser) Suspend() {
	switch {
	case len(p.input) == 0:
		p.own.giveBack()
		p.input, p.own = nil, nil
	case p.own == nil || len(p.input) != len(p.own.bytes):
		p.keep(p.roomFor(len(p.input)))
	}
}

// keep moves the input to a buffer of our own with room for size bytes.
func (p *Parser) keep(size int) {
	old := p.own
	p.own = borrow(p.input, size)
	p.input = p.own.bytes
	old.giveBack()
}

// Buffered is the number of bytes not yet returned.
func (p *Parser) Buffered() int { return len(p.input) }

// Next appends the next request's arguments to args. It appends none if it needs more input.
func (p *Parser) Next(args [][]byte, limits Limits) ([][]byte, error) {
	if p.checked == 0 && !limits.Unauthenticated {
		if words, size := shortRequest(p.input, args[len(args):cap(args)]); size > 0 {
			p.input = p.input[size:]
			return args[:len(args)+words], nil
		}
	}
	return p.anyRequest(args, limits)
}

// shortRequest reads what nearly every request is: whole, well formed, and of under 100 arguments of under 10,000 bytes, for
// which there is room. For anything else its size is 0. It calls nothing, so that all its state stays in registers.
func shortRequest(input []byte, room [][]byte) (words, size int) {
	if len(input) < 5 || input[0] != '*' || input[1]-'1' >= 9 {
		return 0, 0
	}
	words, at := int(input[1]-'0'), uint(4)
	if input[2]-'0' < 10 {
		words, at = words*10+int(input[2]-'0'), 5
	}
	if input[at-2] != '\r' || words > len(room) {
		return 0, 0
	}
	for i := range room[:words] {
		// The shortest argument that is not empty takes seven bytes, which also hold any length of four digits.
		if at+7 > uint(len(input)) {
			return 0, 0
		}
		head := binary.LittleEndian.Uint64(input[at-1:at+7]) >> 8
		length := uint(byte(head>>8) - '0')
		if byte(head) != '$' || length-1 >= 9 {
			return 0, 0
		}
		at += 4
		for head >>= 16; byte(head)-'0' < 10 && length < 1000; head >>= 8 {
			length, at = length*10+uint(byte(head)-'0'), at+1
		}
		end := at + length
		if byte(head) != '\r' || end+2 > uint(len(input)) {
			return 0, 0
		}
		room[i], at = input[at:end:end], end+2
	}
	return words, int(at)
}

func (p *Parser) anyRequest(args [][]byte, limits Limits) ([][]byte, error) {
	for before := len(args); len(p.input) > 0 && len(args) == before; {
		var size int
		var err error
		if p.input[0] == '*' {
			args, size, err = p.multibulk(args, limits)
		} else {
			args, size, err = p.inline(args)
		}
		if err == nil {
			err = p.checkSize(size, limits)
		}
		if err != nil || size == 0 {
			return args[:before], err
		}
		p.input, p.checked, p.missing, p.arguments, p.wanted = p.input[size:], 0, 0, 0, 0
	}
	return args, nil
}

func (p *Parser) checkSize(size int, limits Limits) error {
	if size == 0 {
		size = len(p.input)
	}
	switch {
	case limits.Unauthenticated && size > maxUnauthenticatedRequestBytes:
		return ProtocolError("unauthenticated request is too big")
	case size > limits.RequestBytes:
		return ErrOversized
	}
	return nil
}

// multibulk returns the size of the request, or 0 if it is unfinished.
func (p *Parser) multibulk(args [][]byte, limits Limits) ([][]byte, int, error) {
	for p.missing > 0 {
		_, next, err := bulk(p.input, p.checked, limits)
		if next == 0 {
			p.noteWanted()
			return args, 0, err
		}
		p.checked, p.missing = next, p.missing-1
	}
	count, at, valid := length(p.input, 0)
	switch {
	case at == 0 && len(p.input) > maxLineBytes:
		return args, 0, ProtocolError("too big mbulk count string")
	case at == 0:
		return args, 0, nil
	case !valid || count > maxArguments:
		return args, 0, ProtocolError("invalid multibulk length")
	case limits.Unauthenticated && count > maxUnauthenticatedArguments:
		return args, 0, ProtocolError("unauthenticated multibulk length")
	}
	for input, all := p.input, count; count > 0; count-- {
		arg, next, err := bulk(input, at, limits)
		if next == 0 {
			p.checked, p.missing, p.arguments = at, int(count), int(all)
			p.noteWanted()
			return args, 0, err
		}
		args, at = append(args, arg), next
	}
	return args, at, nil
}

func (p *Parser) noteWanted() {
	size, start, _ := length(p.input, p.checked)
	p.wanted = start + int(size)
}

// bulk reads the argument at input[at:], and returns where the next starts, or 0.
func bulk(input []byte, at int, limits Limits) (arg []byte, next int, err error) {
	size, start, valid := length(input, at)
	switch {
	case start == 0 && len(input)-at > maxLineBytes:
		return nil, 0, ProtocolError("too big bulk count string")
	case start == 0:
		return nil, 0, nil
	case input[at] != '$':
		return nil, 0, ProtocolError(fmt.Sprintf("expected '$', got '%s'", input[at:at+1]))
	case !valid || size < 0 || size > int64(limits.BulkBytes):
		return nil, 0, ProtocolError("invalid bulk length")
	case limits.Unauthenticated && size > maxUnauthenticatedBulkBytes:
		return nil, 0, ProtocolError("unauthenticated bulk length")
	}
	end := start + int(size)
	if end+2 > len(input) {
		return nil, 0, nil
	}
	return input[start:end:end], end + 2, nil
}

// length reads the line at input[at:], a type byte and a number. It returns
// where the next line starts, or 0 if this one is unfinished.
func length(input []byte, at int) (n int64, next int, valid bool) {
	line := input[at:]
	if len(line) > 4 && line[1]-'1' < 9 {
		if line[2] == '\r' {
			return int64(line[1] - '0'), at + 4, true
		}
		if line[2]-'0' < 10 && line[3] == '\r' {
			return int64(line[1]-'0')*10 + int64(line[2]-'0'), at + 5, true
		}
	}
	end := bytes.IndexByte(line, '\r')
	if end < 0 || end+2 > len(line) {
		return 0, 0, false
	}
	n, valid = ParseInt(line[min(1, end):end])
	return n, at + end + 2, valid
}

func (p *Parser) inline(args [][]byte) ([][]byte, int, error) {
	newline := bytes.IndexByte(p.input[p.checked:], '\n')
	if newline < 0 {
		if p.checked = len(p.input); p.checked > maxLineBytes {
			return args, 0, ProtocolError("too big inline request")
		}
		return args, 0, nil
	}
	end := p.checked + newline
	if end > maxLineBytes {
		return args, 0, ProtocolError("too big inline request")
	}
	args, balanced := AppendWords(args, p.input[:end])
	if !balanced {
		return args, 0, ProtocolError("unbalanced quotes in request")
	}
	return args, end + 1, nil
}
