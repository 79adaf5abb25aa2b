// Package rdbtest spells out parts of RDB files that no server at hand can save.
package rdbtest

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

// File is one of some records, with no checksum.
func File(records string) string {
	return "REDIS0012" + records + "\xff\x00\x00\x00\x00\x00\x00\x00\x00"
}

// ModuleData is a record of a module's that is in no key. Each of the words is an integer, a double if it has a point,
// or after an apostrophe a C string.
func ModuleData(module string, version uint64, words string) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	const opcode, unsigned, double, text, end = 247, 2, 4, 5, 0
	length := func(b []byte, n uint64) []byte { return binary.BigEndian.AppendUint64(append(b, 0x81), n) }
	var id uint64
	for _, letter := range module {
		id = id<<6 | uint64(strings.IndexRune(alphabet, letter))
	}
	record := append(length([]byte{opcode}, id<<10|version), unsigned, 1)
	for word := range strings.FieldsSeq(words) {
		n, _ := strconv.ParseFloat(word, 64)
		switch {
		case word[0] == '\'':
			record = append(append(length(append(record, text), uint64(len(word))), word[1:]...), 0)
		case strings.Contains(word, "."):
			record = binary.LittleEndian.AppendUint64(append(record, double), math.Float64bits(n))
		default:
			record = length(append(record, unsigned), uint64(n))
		}
	}
	return string(append(record, end))
}
