package resp

import (
	"bytes"
	"io"
)

// Type is a reply's first byte.
type Type byte

// The types of reply.
const (
	TypeStatus    Type = '+'
	TypeError     Type = '-'
	TypeInteger   Type = ':'
	TypeBulk      Type = '$'
	TypeArray     Type = '*'
	TypeNull      Type = '_'
	TypeBool      Type = '#'
	TypeDouble    Type = ','
	TypeBigNumber Type = '('
	TypeVerbatim  Type = '='
	TypeMap       Type = '%'
	TypeSet       Type = '~'
	TypePush      Type = '>'
)

// Token is a simple reply, or the start of an aggregate one.
type Token struct {
	Type Type
	Text []byte // a string's bytes, or the rest of the first line
	N    int64  // an integer, or a length, which is -1 for RESP2's nulls
}

// IsNull is true of every kind of null.
func (t Token) IsNull() bool { return t.Type == TypeNull || t.N < 0 && t.Type != TypeInteger }

// Elements is the number of replies that belong to the token and follow it.
func (t Token) Elements() int {
	switch t.Type {
	case TypeArray, TypeSet, TypePush:
		return int(max(t.N, 0))
	case TypeMap:
		return 2 * int(t.N)
	}
	return 0
}

// NextToken reads one token of a server's output. If that is cut short, the error is io.ErrUnexpectedEOF.
func NextToken(input []byte) (t Token, rest []byte, err error) {
	end := bytes.IndexByte(input, '\n')
	if end < 0 {
		return t, input, io.ErrUnexpectedEOF
	}
	if end < 2 {
		return t, input, ProtocolError("empty line in a reply")
	}
	t, rest = Token{Type: Type(input[0]), Text: input[1 : end-1]}, input[end+1:]
	switch t.Type {
	case TypeStatus, TypeError, TypeNull, TypeBool, TypeDouble, TypeBigNumber:
		return t, rest, nil
	case TypeInteger, TypeBulk, TypeVerbatim, TypeArray, TypeMap, TypeSet, TypePush:
		var valid bool
		if t.N, valid = ParseInt(t.Text); !valid {
			return t, input, ProtocolError("bad number in a reply")
		}
	default:
		return t, input, ProtocolError("unknown type of reply")
	}
	if t.Type != TypeBulk && t.Type != TypeVerbatim || t.N < 0 {
		return t, rest, nil
	}
	if int64(len(rest))-2 < t.N {
		return t, input, io.ErrUnexpectedEOF
	}
	t.Text = rest[:t.N]
	return t, rest[t.N+2:], nil
}

// Value is a whole reply.
type Value struct {
	Token
	Items []Value // a map's keys and values alternate
}

// NextValue reads one reply, whose strings point into input. Errors are as for NextToken.
func NextValue(input []byte) (v Value, rest []byte, err error) {
	v.Token, rest, err = NextToken(input)
	for i := 0; err == nil && i < v.Elements(); i++ {
		var item Value
		item, rest, err = NextValue(rest)
		v.Items = append(v.Items, item)
	}
	if err != nil {
		return Value{}, input, err
	}
	return v, rest, nil
}
