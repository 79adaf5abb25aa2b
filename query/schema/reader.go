package schema

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// reader takes the words of a declaration in turn. After its first fault it finds no more.
type reader struct {
	rest   [][]byte
	option []byte // the latest that was accepted
	err    error
}

func (r *reader) fail(err error) {
	if r.err == nil && err != nil {
		r.err, r.rest = err, nil
	}
}

func (r *reader) more() bool { return len(r.rest) > 0 }

func (r *reader) sees(word string) bool { return r.more() && bytes.EqualFold(r.rest[0], []byte(word)) }

func (r *reader) accept(word string) bool {
	if !r.sees(word) {
		return false
	}
	r.option, r.rest = r.rest[0], r.rest[1:]
	return true
}

// choice accepts one of some words, and returns its place, or -1.
func (r *reader) choice(words []string) int { return slices.IndexFunc(words, r.accept) }

// oneOf is choice for the value of an option.
func (r *reader) oneOf(words []string) int {
	option, at := r.option, r.choice(words)
	if at < 0 {
		r.fail(fmt.Errorf("%s takes one of %v, not '%.64s'", option, words, r.next()))
	}
	return max(at, 0)
}

func (r *reader) next() (word []byte) {
	if !r.more() {
		r.fail(fmt.Errorf("%s lacks a value", r.option))
		return nil
	}
	word, r.rest = r.rest[0], r.rest[1:]
	return word
}

func (r *reader) integer(low, high int) int {
	text := r.next()
	n, err := strconv.Atoi(string(text))
	if err != nil || n < low || n > high {
		r.fail(fmt.Errorf("%s takes an integer from %d to %d, not '%.64s'", r.option, low, high, text))
		return low
	}
	return n
}

func (r *reader) number(low, high float64) float64 {
	text := r.next()
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(low <= f && f <= high) {
		r.fail(fmt.Errorf("%s takes a number from %g to %g, not '%.64s'", r.option, low, high, text))
	}
	return f
}

// list takes a count, and so many words. It is never nil.
func (r *reader) list() [][]byte {
	n := r.integer(0, max(len(r.rest)-1, 0))
	items := append([][]byte{}, r.rest[:n]...)
	r.rest = r.rest[n:]
	return items
}

func (r *reader) unknown() { r.fail(fmt.Errorf("unknown argument '%.64s'", r.next())) }

// refuse fails if the next word is one of some features that Redis has and Gridis has not.
func (r *reader) refuse(features ...string) {
	if at := r.choice(features); at >= 0 {
		r.fail(fmt.Errorf("%s is not supported", features[at]))
	}
}
