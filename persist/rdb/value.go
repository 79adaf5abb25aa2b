package rdb

import (
	"fmt"
	"math"

	"gridis/store"
	"gridis/store/array"
	"gridis/store/hash"
	"gridis/store/list"
	"gridis/store/pack"
	"gridis/store/set"
	"gridis/store/stream"
	"gridis/store/zset"
)

// value fills a missing entry. After a fault, the entry may hold part of the value.
func (in *input) value(t valueType, e *store.Entry) {
	// Valkey lacks these two, but Gridis puts them in a file of that dialect for another Gridis.
	borrowed := t == typeStreamReleased || t == typeArray
	if in.valkey && t > typeValkeyHashTimed && !borrowed || !in.valkey && t == typeValkeyHashTimed {
		in.refuse(t)
		return
	}
	switch t {
	case typeString:
		e.Put(in.string(), 0)
	case typeList, typeListZiplist, typeListZiplists, typeListListpacks:
		in.list(t, &list.List{Entry: *e})
	case typeSet, typeSetIntegers, typeSetListpack:
		in.set(t, &set.Set{Entry: *e})
	case typeSorted, typeSortedText, typeSortedZiplist, typeSortedListpack:
		in.sortedSet(t, &zset.SortedSet{Entry: *e})
	case typeHash, typeHashZiplist, typeHashListpack, typeValkeyHashTimed, typeHashTimed, typeHashListpackTime:
		in.hash(t, &hash.Hash{Entry: *e})
	case typeStream, typeStreamCounted, typeStreamActive, typeStreamIdempotent, typeStreamReleased:
		in.stream(t, &stream.Stream{Entry: *e})
	case typeModule:
		in.module(e)
	case typeArray:
		in.array(&array.Array{Entry: *e})
	default:
		in.refuse(t)
	}
}

func (in *input) refuse(t valueType) { in.lack(fmt.Sprintf("number %d", t)) }

func (in *input) lack(typeName string) {
	in.fail(fmt.Errorf("its type is %s, which Gridis lacks", typeName))
}

// packedAs reads the string that holds a whole collection, or a part of a list.
func (in *input) packedAs(t valueType) *packed {
	switch t {
	case typeSetIntegers:
		return in.intset()
	case typeListZiplist, typeListZiplists, typeSortedZiplist, typeHashZiplist:
		return in.ziplist()
	}
	return in.listpack()
}

func (in *input) list(t valueType, l *list.List) {
	const batchSize, plainNode, packedNode = 128, 1, 2
	var batch [][]byte
	push := func(element []byte) {
		batch = append(batch, element)
		if len(batch) == batchSize {
			l.Push(list.Tail, batch...)
			batch = batch[:0]
		}
	}
	pushPacked := func() {
		for p := in.packedAs(t); p.more(); {
			push(p.next())
		}
	}
	if t == typeListZiplist {
		pushPacked()
	} else {
		for range in.times {
			node := uint64(packedNode)
			if t == typeListListpacks {
				node = in.length()
			}
			if t == typeList || node == plainNode {
				push(in.string())
			} else if in.require(node == packedNode, "a part of a list has an unknown form") {
				pushPacked()
			}
		}
	}
	if len(batch) > 0 {
		l.Push(list.Tail, batch...)
	}
}

const repeated = "an element is repeated"

func (in *input) set(t valueType, s *set.Set) {
	if t == typeSet {
		for range in.times {
			in.require(s.Add(in.string()), repeated)
		}
		return
	}
	for p := in.packedAs(t); p.more(); {
		in.require(s.Add(p.next()), repeated)
	}
}

func (in *input) sortedSet(t valueType, z *zset.SortedSet) {
	put := func(member []byte, score float64) {
		if in.require(!math.IsNaN(score), "a score is not a number") {
			in.require(z.Put(zset.Element{Member: member, Score: score}), repeated)
		}
	}
	switch t {
	case typeSorted:
		for range in.times {
			put(in.string(), math.Float64frombits(in.little(8)))
		}
	case typeSortedText:
		for range in.times {
			put(in.string(), in.textScore())
		}
	default:
		for p := in.packedAs(t); p.more(); {
			put(p.next(), in.score(p.next()))
		}
	}
}

func (in *input) hash(t valueType, h *hash.Hash) {
	put := func(field, value []byte, deadline int64) {
		if in.require(deadline >= 0, "a field's deadline is negative") {
			in.require(h.Put(pack.Pair{Field: field, Value: value, Deadline: deadline}), repeated)
		}
	}
	switch t {
	case typeHash:
		for range in.times {
			put(in.string(), in.string(), 0)
		}
	case typeValkeyHashTimed:
		for range in.times {
			field, value, deadline := in.string(), in.string(), in.signed(8)
			if deadline == -1 { // Valkey's word for none
				deadline = 0
			}
			put(field, value, deadline)
		}
	case typeHashTimed:
		earliest := in.signed(8)
		for range in.times {
			deadline := int64(in.length())
			if deadline != 0 {
				deadline += earliest - 1
			}
			put(in.string(), in.string(), deadline)
		}
	case typeHashListpackTime:
		in.take(8) // the earliest deadline
		for p := in.listpack(); p.more(); {
			put(p.next(), p.next(), p.integer())
		}
	default:
		for p := in.packedAs(t); p.more(); {
			put(p.next(), p.next(), 0)
		}
	}
}
