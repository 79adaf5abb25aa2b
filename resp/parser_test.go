package resp

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// parseInPieces returns the requests in a stream, and then its fault, if any.
func parseInPieces(stream []byte, pieceBytes int) (results []string) {
	var p Parser
	for piece := range slices.Chunk(stream, pieceBytes) {
		piece = bytes.Clone(piece)
		for p.Feed(piece); ; {
			args, err := p.Next(nil, Limits{BulkBytes: 1 << 20, RequestBytes: 1 << 30})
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
	args, err := p.Next(nil, Limits{BulkBytes: 512 << 20, RequestBytes: 1 << 30})
	p.Suspend()
	if len(args) != 0 || err != nil || cap(args)+cap(p.input) > 1000 {
		t.Fatalf("got %d arguments and %v, holding %d bytes", len(args), err, cap(p.input))
	}
}

// Next takes a short cut for most requests, and only once its caller's slice has room.
func TestShortRequestsAreReadAsAnyOthers(t *testing.T) {
	random, limits := rand.New(rand.NewPCG(1, 0)), Limits{BulkBytes: 1 << 20, RequestBytes: 1 << 30}
	shortCuts := 0
	for range 20_000 {
		words := make([]string, []int{1, 2, 9, 10, 99, 100}[random.IntN(6)])
		for i := range words {
			words[i] = strings.Repeat("x", 1+random.IntN(12))
		}
		words[random.IntN(len(words))] = strings.Repeat("7", []int{0, 1, 99, 100, 999, 1000, 9999, 10_000}[random.IntN(8)])
		var w Writer
		w.Strings(words...)
		input := w.Bytes()
		switch at := random.IntN(min(len(input), 40)); random.IntN(4) {
		case 0:
			input[at] = "0123456789$*-\r\nx"[random.IntN(16)]
		case 1:
			input = input[:len(input)-at]
		}
		short, general := Parser{input: input}, Parser{input: input}
		got, gotErr := short.Next(make([][]byte, 0, 128), limits)
		want, wantErr := general.anyRequest(nil, limits)
		if !slices.EqualFunc(got, want, bytes.Equal) || gotErr != wantErr || short.Buffered() != general.Buffered() {
			t.Fatalf("%.100q gives %d words and %v, want %d and %v", input, len(got), gotErr, len(want), wantErr)
		}
		if _, size := shortRequest(input, make([][]byte, 128)); size > 0 {
			shortCuts++
		}
	}
	if shortCuts < 5000 {
		t.Errorf("only %d requests took the short cut", shortCuts)
	}
}

func TestStringsOfEveryShortLengthAreWritten(t *testing.T) {
	var got Writer
	var want []byte
	for n := range 130 {
		text := bytes.Repeat([]byte{'v'}, n)
		got.Bulk(text)
		want = fmt.Appendf(want, "$%d\r\n%s\r\n", n, text)
	}
	if !bytes.Equal(got.Bytes(), want) {
		t.Errorf("got %q", got.Bytes())
	}
}
