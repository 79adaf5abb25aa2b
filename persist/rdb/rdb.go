// Package rdb reads and writes Redis's formats: the RDB file, and the payloads of DUMP and FUNCTION DUMP.
//
// It reads every encoding of Redis 5 to 8.8 and of Valkey 7 to 9.1, and trusts none
// of it. It writes the plainest encodings, under the oldest version that has them.
package rdb

import (
	"errors"
	"hash/crc64"
)

// A valueType is the byte that says how a value is encoded.
type valueType uint8

const (
	typeString           valueType = 0
	typeList             valueType = 1
	typeSet              valueType = 2
	typeSortedText       valueType = 3
	typeHash             valueType = 4
	typeSorted           valueType = 5
	typeModule           valueType = 7
	typeListZiplist      valueType = 10
	typeSetIntegers      valueType = 11
	typeSortedZiplist    valueType = 12
	typeHashZiplist      valueType = 13
	typeListZiplists     valueType = 14
	typeStream           valueType = 15
	typeHashListpack     valueType = 16
	typeSortedListpack   valueType = 17
	typeListListpacks    valueType = 18
	typeStreamCounted    valueType = 19 // adds what lag is computed from
	typeSetListpack      valueType = 20
	typeStreamActive     valueType = 21 // adds when each consumer was active
	typeValkeyHashTimed  valueType = 22 // from here on the dialects differ
	typeHashTimed        valueType = 24
	typeHashListpackTime valueType = 25
	typeStreamIdempotent valueType = 26 // adds the IDs that producers have used
	typeStreamReleased   valueType = 27 // adds pending messages that no consumer has
	typeArray            valueType = 28
)

// What a file holds beside keys.
const (
	opForeign     = 243 // Redis: a module's data about a key. Valkey: a slot that is being moved in
	opSlotSizes   = 244
	opLibrary     = 245
	opModuleData  = 247
	opIdle        = 248
	opFrequency   = 249
	opNote        = 250
	opSizes       = 251
	opDeadline    = 252
	opOldDeadline = 253
	opDatabase    = 254
	opEnd         = 255
)

// The versions of the format.
const (
	versionPlain     = 9  // Redis 5
	versionFunctions = 10 // Redis 7.0
	versionStreams   = 11 // Redis 7.2, and the last that Valkey shares
	versionTimedHash = 12 // Redis 7.4
	versionNewest    = 14 // Redis 8.8
	versionValkey    = 80 // Valkey 9
)

// ErrCorrupt is in every error for data that breaks the format.
var ErrCorrupt = errors.New("the data is corrupt")

var jones = crc64.MakeTable(0x95ac9329ac4bc9b5)

// checksum continues the CRC-64 in sum. Unlike Go's, Redis's is not inverted at either end.
func checksum(sum uint64, data []byte) uint64 { return ^crc64.Update(^sum, jones, data) }
