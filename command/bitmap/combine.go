package bitmap

import (
	"encoding/binary"
	"slices"
	"sync"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

// operator says which bits are set in the result of BITOP.
type operator int

const (
	and   operator = iota // those in every source
	or                    // in any
	xor                   // in an odd number
	one                   // in exactly one
	not                   // not in the only source
	diff                  // in the first, and in none of the rest
	diff1                 // not in the first, but in some of the rest
	andOr                 // in the first, and in some of the rest
)

var operatorNames = []string{and: "AND", or: "OR", xor: "XOR", one: "ONE", not: "NOT", diff: "DIFF", diff1: "DIFF1", andOr: "ANDOR"}

var results = sync.Pool{New: func() any { return new([]byte) }}

func combine(c *command.Call) error {
	op := operator(slices.IndexFunc(operatorNames, func(name string) bool { return command.Is(c.Args[0], name) }))
	keys := c.Args[2:]
	switch {
	case op < 0:
		return command.ErrSyntax
	case op == not && len(keys) > 1:
		return resp.Error("ERR BITOP NOT must be called with a single source key.")
	case op >= diff && len(keys) == 1:
		return resp.Error("ERR BITOP " + operatorNames[op] + " must be called with at least two source keys.")
	}
	c.Tx.CountLookups()
	sources, length := make([][]byte, 0, 8), 0
	for _, key := range keys {
		e, err := c.Tx.Open(key, store.String)
		if err != nil {
			return err
		}
		sources, length = append(sources, e.Bytes()), max(length, len(e.Bytes()))
	}
	// The destination may be one of the sources, so the result is built apart.
	result := results.Get().(*[]byte)
	defer results.Put(result)
	c.Tx.Borrow(length)
	*result = op.apply(c.Tx, slices.Grow((*result)[:0], length+blockBytes)[:length], sources)
	destination := c.Tx.Peek(c.Tx.DB(), c.Args[1])
	if length == 0 {
		destination.Delete()
	} else {
		destination.Put(*result, 0)
	}
	c.Reply.Int(length)
	return nil
}

// block is part of a string, small enough to stay in the processor's cache while every source is folded into it.
type block [blockBytes]byte

// apply fills result, whose capacity must reach to the end of its last block.
func (op operator) apply(tx *store.Tx, result []byte, sources [][]byte) []byte {
	var padded, repeated block
	first, rest := sources[0], sources[1:]
	for at := 0; at < len(result); at += blockBytes {
		// A source that has ended changes nothing more, except that it ends an AND.
		before := len(rest)
		if rest = slices.DeleteFunc(rest, func(s []byte) bool { return len(s) <= at }); op == and && len(rest) < before {
			clear(result[at:])
			break
		}
		tx.Work(stepsPerBlock * (1 + len(rest)))
		into := (*block)(result[at : at+blockBytes])
		if op < diff {
			*into = *padded.load(first, at)
		} else {
			clear(into[:])
		}
		if op == one {
			clear(repeated[:])
		}
		for _, source := range rest {
			op.fold(into, &repeated, padded.load(source, at))
		}
		op.finish(into, &repeated, padded.load(first, at))
	}
	return result
}

// load returns the block of s at an offset: s itself, or if that is too short a copy in b.
func (b *block) load(s []byte, at int) *block {
	if s = s[min(at, len(s)):]; len(s) >= blockBytes {
		return (*block)(s)
	}
	clear(b[copy(b[:], s):])
	return b
}

// fold takes in a source other than the first.
func (op operator) fold(into, repeated, source *block) {
	switch op {
	case and:
		into.update(func(i int) uint64 { return into.word(i) & source.word(i) })
	case xor:
		into.update(func(i int) uint64 { return into.word(i) ^ source.word(i) })
	case one:
		repeated.update(func(i int) uint64 { return repeated.word(i) | into.word(i)&source.word(i) })
		fallthrough
	default:
		into.update(func(i int) uint64 { return into.word(i) | source.word(i) })
	}
}

func (op operator) finish(into, repeated, first *block) {
	switch op {
	case one:
		into.update(func(i int) uint64 { return into.word(i) &^ repeated.word(i) })
	case not:
		into.update(func(i int) uint64 { return ^into.word(i) })
	case diff:
		into.update(func(i int) uint64 { return first.word(i) &^ into.word(i) })
	case diff1:
		into.update(func(i int) uint64 { return into.word(i) &^ first.word(i) })
	case andOr:
		into.update(func(i int) uint64 { return into.word(i) & first.word(i) })
	}
}

func (b *block) word(i int) uint64 { return binary.LittleEndian.Uint64(b[i:]) }

// update is small enough to be inlined along with its argument.
func (b *block) update(word func(i int) uint64) {
	for i := 0; i <= blockBytes-8; i += 8 {
		binary.LittleEndian.PutUint64(b[i:], word(i))
	}
}
