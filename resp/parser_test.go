package resp

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
)

// parseInPieces returns the requests in a stream, and then its fault, if any.
func parseInPieces(stream []byte, pieceBytes int) (results []string) {
	var p Parser
	for piece := range slices.Chunk(stream, pieceBytes) {
		piece = bytes.Clone(piece)
		for p.Feed(piece); ; {
			args, err := p.Next(nil, Limits{BulkBytes: 1 << 20})
			if err != nil {
				return append(results, err.Error())
			}
			if len(args) == 0 {
				break
			}
			results = append(results, fmt.Sprintf("%q", args))
		}
		p.Suspend()
		clear(piece) // as a transport reuses its buffer
	}
	return results
}

func FuzzParserIgnoresHowInputIsCut(f *testing.F) {
	for _, seed := range []string{
		"*2\r\n$3\r\nGET\r\n$1\r\nk\r\n*1\r\n$4\r\nPING\r\n", "SET k \"a\\x41\" 'b'\r\nPING\n", "*0\r\n*-1\r\n\r\n",
		"*1\r\n$12\r\n0123456789ab\r\n", "*1\r\n$-2\r\n", "*2\r\n$0\r\n\r\n:1\r\n", "*99999999999\r\n", "a \"b",
	} {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(6))
	}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) {
		if len(stream) > maxLineBytes {
			t.Skip("which limit is met first depends on the cut")
		}
		whole, cut := parseInPieces(stream, len(stream)+1), parseInPieces(stream, int(piece)+1)
		if !slices.Equal(whole, cut) {
			t.Fatalf("whole: %v\ncut:   %v", whole, cut)
		}
	})
}

func FuzzArgumentsSurviveBothEncodings(f *testing.F) {
	f.Add([]byte("SET"), []byte("a \"b\"\r\n\x00\xff\\"))
	f.Add([]byte(""), []byte("'"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		if len(first)+len(second) > maxLineBytes/8 {
			t.Skip("too long for an inline request")
		}
		var w Writer
		w.Strings(string(first), string(second))
		w.Raw(append(AppendQuoted(append(AppendQuoted(nil, first), ' '), second), '\n'))
		want := fmt.Sprintf("%q", [][]byte{first, second})
		if got := parseInPieces(w.Bytes(), 3); !slices.Equal(got, []string{want, want}) {
			t.Fatalf("got %v, want %v twice", got, want)
		}
	})
}

func TestParserAllocatesForBytesNotForClaims(t *testing.T) {
	var p Parser
	p.Feed([]byte("*2000000000\r\n$500000000\r\nabc"))
	args, err := p.Next(nil, Limits{BulkBytes: 512 << 20})
	p.Suspend()
	if len(args) != 0 || err != nil || cap(args)+cap(p.input) > 1000 {
		t.Fatalf("got %d arguments and %v, holding %d bytes", len(args), err, cap(p.input))
	}
}
