//go:build linux

package load

import (
	"bytes"
	"math/rand/v2"
	"strings"

	"gridis/resp"
)

// Numbers fills the gaps of one request.
type Numbers [10]int

// A Draw chooses the numbers of a run's request i.
type Draw func(i int, n *Numbers)

// Uniform draws each number from below its limit.
func Uniform(limits ...int) Draw {
	random := rand.NewPCG(1, 2)
	return func(_ int, n *Numbers) {
		for i, limit := range limits {
			n[i] = int(random.Uint64() >> 32 * uint64(limit) >> 32)
		}
	}
}

// InTurn goes round and round the keys, in a scattered order. <0> is the key, <1> the lap, and <2> the request.
func InTurn(keys int) Draw {
	const stride = 1_000_003 // a prime
	return func(i int, n *Numbers) { n[0], n[1], n[2] = i*stride%keys, i/keys, i }
}

// A template is an encoded request with gaps of eight digits, so that making a request is little more than a copy.
type template struct {
	bytes []byte
	gaps  []gap
}

type gap struct{ offset, number int }

// gapText is as long as the digits that replace it. Its last byte is the number's index.
const gapText = "\x00\x00\x00\x00\x00\x00\x00"

var widenGaps = func() *strings.Replacer {
	var pairs []string
	for _, digit := range "0123456789" {
		pairs = append(pairs, "<"+string(digit)+">", gapText+string(digit))
	}
	return strings.NewReplacer(pairs...)
}()

func newTemplate(commands string) (t template) {
	var w resp.Writer
	for command := range strings.SplitSeq(widenGaps.Replace(commands), ";") {
		w.Strings(strings.Fields(command)...)
	}
	t.bytes = w.Bytes()
	for at := 0; ; at += len(gapText) {
		skip := bytes.Index(t.bytes[at:], []byte(gapText))
		if skip < 0 {
			return t
		}
		at += skip
		t.gaps = append(t.gaps, gap{at, int(t.bytes[at+len(gapText)] - '0')})
	}
}

var fourDigits = func() (table [10_000][4]byte) {
	for n := range table {
		table[n] = [4]byte{'0' + byte(n/1000), '0' + byte(n/100%10), '0' + byte(n/10%10), '0' + byte(n%10)}
	}
	return table
}()

// fill changes a copy of the template's bytes.
func (t *template) fill(request []byte, numbers *Numbers) {
	for _, g := range t.gaps {
		n := uint(numbers[g.number])
		*(*[4]byte)(request[g.offset:]) = fourDigits[n/10_000]
		*(*[4]byte)(request[g.offset+4:]) = fourDigits[n%10_000]
	}
}
