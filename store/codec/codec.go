// Package codec writes the fields of a stored record end to end, and reads them back with checks.
package codec

import (
	"encoding/binary"
	"errors"
)

// ErrCorrupt says that a record ended before its fields did.
var ErrCorrupt = errors.New("a stored record is corrupt")

// Record is the fields written so far. Each method returns it with one more.
type Record []byte

// Int adds an integer.
func (r Record) Int(n int64) Record { return binary.AppendVarint(r, n) }

// Bool adds a boolean.
func (r Record) Bool(b bool) Record {
	if b {
		return r.Int(1)
	}
	return r.Int(0)
}

// Bytes adds a byte string.
func (r Record) Bytes(b []byte) Record { return append(r.Int(int64(len(b))), b...) }

// Text adds a string.
func (r Record) Text(s string) Record { return append(r.Int(int64(len(s))), s...) }

// List adds some byte strings.
func (r Record) List(items [][]byte) Record {
	r = r.Int(int64(len(items)))
	for _, item := range items {
		r = r.Bytes(item)
	}
	return r
}

// Reader takes fields in the order written. After a fault it gives zeros, so Err is checked once.
type Reader struct {
	rest []byte
	err  error
}

// Read starts at a record's first field. Byte strings will point into it.
func Read(record []byte) Reader { return Reader{rest: record} }

// Int takes an integer.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		return r.fail()
	}
	r.rest = r.rest[size:]
	return n
}

// Bool takes a boolean.
func (r *Reader) Bool() bool { return r.Int() != 0 }

// Bytes takes a byte string.
func (r *Reader) Bytes() []byte {
	n := r.length()
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Text takes a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// List takes what Record.List added.
func (r *Reader) List() [][]byte {
	items := make([][]byte, r.length())
	for i := range items {
		items[i] = r.Bytes()
	}
	return items
}

// Rest is what has not been taken.
func (r *Reader) Rest() []byte { return r.rest }

// Err is ErrCorrupt if a field could not be read.
func (r *Reader) Err() error { return r.err }

func (r *Reader) length() int64 {
	if n := r.Int(); 0 <= n && n <= int64(len(r.rest)) {
		return n
	}
	return r.fail()
}

func (r *Reader) fail() int64 {
	r.rest, r.err = nil, ErrCorrupt
	return 0
}
