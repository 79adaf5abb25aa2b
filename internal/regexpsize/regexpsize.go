// Package regexpsize tells what a regular expression will cost, before it is compiled.
package regexpsize

import "regexp/syntax"

// BytesPerInstruction is about the most memory that compiling and matching take.
const BytesPerInstruction = 128

// Instructions is about how many a pattern compiles to. It counts each copy that a repeat such as x{1000} makes.
func Instructions(pattern string) (int, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0, err
	}
	return sizeOf(parsed), nil
}

func sizeOf(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)/2
	for _, part := range re.Sub {
		size += sizeOf(part)
	}
	return size * max(re.Min, re.Max, 1)
}
