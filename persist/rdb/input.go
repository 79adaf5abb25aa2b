package rdb

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
)

const maxStringBytes, blockBytes = 512 << 20, 256 << 10

// input reads the format's primitives. After a fault it gives only zeros, so callers
// check once. The bytes that it returns are never overwritten, as change records need.
type input struct {
	block  []byte
	at     int       // in block
	source io.Reader // of more blocks
	unread int64     // in source; see unsized
	sum    uint64    // of all before block
	// allowance is how many more bytes the input may expand to. Compression and a stream's shared field names
	// can each multiply its size.
	allowance int64
	// borrow, if not nil, hears of each expansion.
	borrow func(bytes int)
	// fit, if not nil, is asked before the input takes much memory at once.
	fit    func(bytes int) error
	valkey bool
	err    error
	// warn is told of data that is skipped.
	warn func(string)
}

// unsized stands for the length of a source that only says when it has ended.
const unsized = 1 << 50

// maxGrowth is how many bytes each byte of input adds to the allowance.
const maxGrowth = 256

func newInput(block []byte, source io.Reader, unread int64, warn func(string)) *input {
	const baseBytes = 16 << 20
	return &input{block: block, source: source, unread: unread, allowance: baseBytes + maxGrowth*int64(len(block)), warn: warn}
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

// require records a fault unless a condition holds, and reports whether there has been no fault so far.
func (in *input) require(holds bool, otherwise string) bool {
	if !holds && in.err == nil {
		in.err = fmt.Errorf("%w: %s", ErrCorrupt, otherwise)
	}
	return in.err == nil
}

func (in *input) grow(bytes int) bool {
	in.allowance -= int64(bytes)
	if in.borrow != nil && in.allowance >= 0 {
		in.borrow(bytes)
	}
	return in.require(in.allowance >= 0, "it unpacks to over 256 times its size") && in.fits(bytes)
}

func (in *input) fits(bytes int) bool {
	if in.fit != nil && bytes > blockBytes {
		in.fail(in.fit(bytes))
	}
	return in.err == nil
}

func (in *input) left() int64 { return int64(len(in.block)-in.at) + in.unread }

func (in *input) checksum() uint64 { return checksum(in.sum, in.block[:in.at]) }

// take returns nil after a fault.
func (in *input) take(n uint64) []byte {
	if !in.require(n <= uint64(in.left()), "it is cut short") || int(n) > len(in.block)-in.at && !in.fill(int(n)) {
		return nil
	}
	in.at += int(n)
	return in.block[in.at-int(n) : in.at : in.at]
}

// fill reads until n bytes are at hand. It waits for no more, since a socket may have none to give.
func (in *input) fill(n int) bool {
	if n > cap(in.block)-in.at {
		if !in.require(n <= maxStringBytes, "a string is over the limit of 512 MB") || !in.fits(n) {
			return false
		}
		next := append(make([]byte, 0, min(max(int64(n), blockBytes), in.left())), in.block[in.at:]...)
		in.sum, in.block, in.at = in.checksum(), next, 0
	}
	had := len(in.block)
	read, err := io.ReadAtLeast(in.source, in.block[had:cap(in.block)], in.at+n-had)
	in.block, in.unread, in.allowance = in.block[:had+read], in.unread-int64(read), in.allowance+maxGrowth*int64(read)
	if in.require(err != io.EOF && err != io.ErrUnexpectedEOF, "it is cut short") {
		in.fail(err)
	}
	return in.err == nil
}

// little reads a little-endian unsigned number of up to 8 bytes.
func (in *input) little(size uint64) uint64 {
	var b [8]byte
	copy(b[:], in.take(size))
	return binary.LittleEndian.Uint64(b[:])
}

func (in *input) big(size uint64) uint64 {
	var b [8]byte
	copy(b[8-size:], in.take(size))
	return binary.BigEndian.Uint64(b[:])
}

func (in *input) signed(size uint64) int64 { return extend(in.little(size), 8*size) }

// extend sign-extends a number of the given width in bits.
func extend(n, bits uint64) int64 { return int64(n<<(64-bits)) >> (64 - bits) }

func (in *input) byte() byte { return byte(in.little(1)) }

func (in *input) length() uint64 { return in.lengthFrom(in.byte()) }

func (in *input) lengthFrom(first byte) uint64 {
	switch {
	case first < 0x40:
		return uint64(first)
	case first < 0x80:
		return uint64(first&0x3f)<<8 | in.big(1)
	case first == 0x80:
		return in.big(4)
	}
	in.require(first == 0x81, "a length has an unknown form")
	return in.big(8)
}

// times is an iterator that reads a count, and yields that often or until a fault. Each turn must take some input.
func (in *input) times(yield func() bool) {
	for n := in.length(); n > 0 && in.err == nil && yield(); {
		n--
	}
}

func (in *input) string() []byte { return in.stringUpTo(maxStringBytes) }

func (in *input) stringUpTo(limit uint64) []byte {
	const integer8, integer32, compressed = 0xc0, 0xc2, 0xc3
	switch first := in.byte(); {
	case first >= integer8 && first <= integer32:
		return digits(in.signed(1 << (first - integer8)))
	case first == compressed:
		packed, size := in.length(), in.stringSize(in.length(), limit)
		if data := in.take(packed); in.require(size <= lzfGrowth*uint64(len(data)), "compressed data is too short") && in.grow(int(size)) {
			plain, ok := decompress(data, int(size))
			in.require(ok, "compressed data is malformed")
			return plain
		}
		return nil
	default:
		return in.take(in.stringSize(in.lengthFrom(first), limit))
	}
}

func (in *input) stringSize(size, limit uint64) uint64 {
	if in.require(size <= uint64(in.left())*lzfGrowth, "it is cut short") && size > limit {
		in.fail(fmt.Errorf("a string of %d bytes is over the limit of %d MB", size, limit>>20))
	}
	return size
}

func digits(n int64) []byte { return strconv.AppendInt(nil, n, 10) }

func (in *input) score(text []byte) float64 {
	score, err := strconv.ParseFloat(string(text), 64)
	in.require(err == nil, "a score is not a number")
	return score
}

func (in *input) textScore() float64 {
	switch size := in.byte(); size {
	case 253:
		return math.NaN()
	case 254:
		return math.Inf(1)
	case 255:
		return math.Inf(-1)
	default:
		return in.score(in.take(uint64(size)))
	}
}
