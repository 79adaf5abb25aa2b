package rdb

import (
	"encoding/binary"
	"errors"

	"gridis/store"
)

// A payload ends with a version of 2 bytes and a checksum of 8.
const footerBytes = 2 + 8

// ErrFooter says that a payload is damaged, or from a newer Redis.
var ErrFooter = errors.New("DUMP payload version or checksum are wrong")

// Dump is the payload of an entry that exists, without its deadline.
func Dump(e *store.Entry) []byte {
	t := typeOf(e)
	out := output{bytes: []byte{byte(t)}, tx: e.Tx()}
	out.value(t, e)
	switch t {
	case typeHashTimed:
		return out.seal(versionTimedHash)
	case typeStreamActive:
		return out.seal(versionStreams)
	case typeArray, typeStreamReleased:
		return out.seal(versionNewest)
	}
	return out.seal(versionPlain)
}

// DumpLibraries is the payload of FUNCTION DUMP.
func DumpLibraries(sources []string) []byte {
	var out output
	out.libraries(sources)
	return out.seal(versionFunctions)
}

func (out *output) seal(version uint64) []byte {
	out.little(version, 2)
	out.little(checksum(0, out.bytes), 8)
	return out.bytes
}

func open(payload []byte, warn func(string)) *input {
	size := max(len(payload)-footerBytes, 0)
	in := newInput(payload[:size], nil, 0, warn)
	if len(payload) < footerBytes {
		in.fail(ErrFooter)
		return in
	}
	version, sum := binary.LittleEndian.Uint16(payload[size:]), binary.LittleEndian.Uint64(payload[size+2:])
	in.valkey = version == versionValkey
	if version > versionNewest && !in.valkey || sum != checksum(0, payload[:size+2]) {
		in.fail(ErrFooter)
	}
	return in
}

// Restore makes a payload the entry's value, with no deadline, or fails and changes nothing.
// The payload must last until the transaction commits. warn hears of what Gridis cannot keep.
func Restore(e *store.Entry, payload []byte, warn func(string)) error {
	in := open(payload, warn)
	if in.err != nil {
		return in.err
	}
	in.borrow = e.Tx().Borrow
	before := e.Tx().Savepoint()
	e.Clear()
	in.value(valueType(in.byte()), e)
	if in.require(e.Exists(), "the value is empty") && in.require(in.left() == 0, "more follows the value") {
		e.Tx().Release()
	} else {
		e.Tx().Rollback(before)
	}
	return in.err
}

// Libraries is the reverse of DumpLibraries. borrow hears of the memory that it takes.
func Libraries(payload []byte, borrow func(bytes int)) (sources [][]byte, err error) {
	in := open(payload, nil)
	in.borrow = borrow
	for in.left() > 0 && in.require(in.byte() == opLibrary, "it holds something other than libraries") {
		sources = append(sources, in.string())
	}
	return sources, in.err
}
