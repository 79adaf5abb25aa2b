package backlog

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"gridis/persist/rdb"
	"gridis/resp"
	"gridis/store"
	"gridis/store/array"
	"gridis/store/hash"
	"gridis/store/list"
	"gridis/store/pack"
	"gridis/store/set"
	"gridis/store/stream"
	"gridis/store/vectorset"
	"gridis/store/zset"
)

// This file turns change records into the commands that have the same effect on a replica.
//
// A record with no such command leaves its key to be resent: the key's later records in that
// transaction are passed over, and at the end it is sent whole.

// translator keeps its buffers from one transaction to the next.
type translator struct {
	script
	// marker is in no list: only replicas are ever sent it.
	marker []byte
	resent map[dbKey]struct{}
}

type dbKey struct {
	db  int
	key string
}

func number(n int64) []byte { return strconv.AppendInt(nil, n, 10) }

func word(text string) []byte { return []byte(text) }

// transaction adds the commands for a transaction that still holds its locks.
func (t *translator) transaction(tx *store.Tx, changes []store.Change) {
	for i := 0; i < len(changes); i++ {
		switch c := &changes[i]; {
		case store.IsStaged(c.DB):
		case c.Op == store.OpPut && i+1 < len(changes) && givesDeadline(&changes[i+1], c):
			i++
			t.send(c, "SET", c.Value, word("PXAT"), number(changes[i].N))
		case c.Op < store.OpElement:
			t.onKey(c)
		case !t.isResent(c.DB, c.Key):
			t.onElement(c)
		}
	}
	for k := range t.resent {
		t.sendWhole(tx, k)
	}
	t.resent = nil
}

func givesDeadline(c, put *store.Change) bool {
	return c.Op == store.OpDeadline && c.N != 0 && c.DB == put.DB && string(c.Key) == string(put.Key)
}

func (t *translator) send(c *store.Change, name string, args ...[]byte) {
	t.keyed(c.DB, name, c.Key, args...)
}

func (t *translator) onKey(c *store.Change) {
	switch c.Op {
	case store.OpPut:
		t.send(c, "SET", c.Value)
	case store.OpUpdate:
		t.send(c, "SET", c.Value, word("KEEPTTL"))
	case store.OpPatch:
		t.patch(c)
	case store.OpDelete:
		t.send(c, "DEL")
	case store.OpDeadline, store.OpRenew:
		if c.N == 0 {
			t.send(c, "PERSIST")
		} else {
			t.send(c, "PEXPIREAT", number(c.N))
		}
	case store.OpMoveIn, store.OpCopyIn:
		t.transfer(c)
	case store.OpFlush:
		t.selectDatabase(c.DB)
		t.command("FLUSHDB")
	case store.OpSwap:
		t.command("SWAPDB", number(int64(c.DB)), number(c.N))
		for k := range maps.Clone(t.resent) {
			if c.Replaces(k.db) {
				t.resend(c.DB+int(c.N)-k.db, []byte(k.key))
			}
		}
	}
}

// patch does without SETRANGE for a patch that only creates or pads, since with an empty value that does nothing.
func (t *translator) patch(c *store.Change) {
	switch {
	case len(c.Value) > 0:
		t.send(c, "SETRANGE", number(c.N), c.Value)
	case c.N == 0:
		t.send(c, "APPEND", nil)
	default:
		t.send(c, "BITFIELD", word("INCRBY"), word("u8"), number(8*(c.N-1)), word("0"))
	}
}

// transfer relies on the destination having been deleted first, and on a key keeping its name when it moves to another database.
func (t *translator) transfer(c *store.Change) {
	from := int(c.N)
	switch {
	case t.isResent(from, c.Field), c.Op == store.OpCopyIn && c.Kind == store.VectorSet: // which Redis cannot copy
		t.resend(c.DB, c.Key)
		if c.Op == store.OpMoveIn {
			t.keyed(from, "DEL", c.Field)
		}
	case c.Op == store.OpCopyIn && from == c.DB:
		t.keyed(from, "COPY", c.Field, c.Key)
	case c.Op == store.OpCopyIn:
		t.keyed(from, "COPY", c.Field, c.Key, word("DB"), number(int64(c.DB)))
	case from == c.DB:
		t.keyed(from, "RENAME", c.Field, c.Key)
	default:
		t.keyed(from, "MOVE", c.Field, number(int64(c.DB)))
	}
}

func (t *translator) onElement(c *store.Change) {
	switch c.Kind {
	case store.List:
		t.onList(c)
	case store.Set:
		t.onSet(c)
	case store.SortedSet:
		t.onSortedSet(c)
	case store.Hash:
		t.onHash(c)
	case store.Stream:
		t.onStream(c)
	case store.Array:
		t.onArray(c)
	case store.VectorSet:
		t.onVectorSet(c)
	default:
		t.resend(c.DB, c.Key)
	}
}

func (t *translator) onArray(c *store.Change) {
	index := func(i uint64) []byte { return strconv.AppendUint(nil, i, 10) }
	switch {
	case c.Op == array.OpSet:
		t.extend(c.DB, "ARMSET", c.Key, index(uint64(c.N)), c.Value)
	case c.Op == array.OpSeek && c.Was != store.None:
		t.send(c, "ARSEEK", index(uint64(c.N)))
	case c.Op == array.OpRemove && c.Event != "arring":
		low, high := array.Removed(c)
		t.send(c, "ARDELRANGE", index(low), index(high))
	default: // The array may be empty for a moment, as it is made or as a ring is resized, and a replica would delete it.
		t.resend(c.DB, c.Key)
	}
}

// onVectorSet leaves a replica to make its own links.
func (t *translator) onVectorSet(c *store.Change) {
	switch c.Op {
	case vectorset.OpAdd:
		t.send(c, "VADD", additionArguments(vectorset.AdditionOf(c))...)
	case vectorset.OpRemove:
		t.send(c, "VREM", c.Field)
	case vectorset.OpAttributes:
		t.send(c, "VSETATTR", c.Field, c.Value)
	default:
		t.resend(c.DB, c.Key)
	}
}

func additionArguments(a vectorset.Addition) (args [][]byte) {
	if a.InputDim != 0 {
		args = append(args, word("REDUCE"), number(int64(a.Dim)))
	}
	quantization := [...]string{vectorset.Float32: "NOQUANT", vectorset.Int8: "Q8", vectorset.Binary: "BIN"}[a.Quantization]
	args = append(args, word("FP32"), vectorset.AppendFloats(nil, a.Vector), a.Name,
		word(quantization), word("M"), number(int64(a.M)), word("EF"), number(int64(a.EF)))
	if a.SetsAttributes {
		args = append(args, word("SETATTR"), a.Attributes)
	}
	return args
}

func (t *translator) onList(c *store.Change) {
	switch c.Op {
	case list.OpInsert:
		t.insert(c)
	case list.OpSet:
		t.send(c, "LSET", number(c.N), c.Value)
	case list.OpDropHead:
		t.send(c, "LTRIM", number(c.N), word("-1"))
	case list.OpDropTail:
		t.send(c, "LTRIM", word("0"), number(-c.N-1))
	case list.OpRemove:
		t.send(c, "LREM", number(int64(list.Removed(c))), c.Value)
	}
}

func (t *translator) insert(c *store.Change) {
	switch displaced, inMiddle := list.Displaced(c); {
	case inMiddle: // LINSERT finds its place by value, so the place is given one that no other has
		t.send(c, "LSET", number(c.N), t.marker)
		t.send(c, "LINSERT", word("BEFORE"), t.marker, c.Value)
		t.send(c, "LSET", number(c.N+1), displaced)
	case c.N == 0:
		t.extend(c.DB, "LPUSH", c.Key, c.Value)
	default:
		t.extend(c.DB, "RPUSH", c.Key, c.Value)
	}
}

func (t *translator) onSet(c *store.Change) {
	switch c.Op {
	case set.OpAdd:
		t.extend(c.DB, "SADD", c.Key, c.Field)
	case set.OpRemove:
		t.extend(c.DB, "SREM", c.Key, c.Field)
	case set.OpRemoveMany:
		for member := range pack.Items(c.Field) {
			t.extend(c.DB, "SREM", c.Key, member)
		}
	}
}

func (t *translator) onSortedSet(c *store.Change) {
	switch c.Op {
	case zset.OpSet:
		t.extend(c.DB, "ZADD", c.Key, resp.AppendFloat(nil, math.Float64frombits(uint64(c.N))), c.Field)
	case zset.OpRemove:
		t.extend(c.DB, "ZREM", c.Key, c.Field)
	case zset.OpRemoveMany:
		for member := range pack.Items(c.Field) {
			t.extend(c.DB, "ZREM", c.Key, member)
		}
	case zset.OpRemoveRanks:
		t.send(c, "ZREMRANGEBYRANK", number(c.N>>32), number(int64(uint32(c.N))-1))
	}
}

func (t *translator) onHash(c *store.Change) {
	switch {
	case c.Op == hash.OpSet:
		t.extend(c.DB, "HSET", c.Key, c.Field, c.Value)
	case c.Op == hash.OpRemove:
		t.extend(c.DB, "HDEL", c.Key, c.Field)
	case c.N == 0:
		t.send(c, "HPERSIST", word("FIELDS"), word("1"), c.Field)
	}
	if c.N != 0 {
		t.send(c, "HPEXPIREAT", number(min(c.N, rdb.LatestFieldDeadline)), word("FIELDS"), word("1"), c.Field)
	}
}

// onStream tells by a record's event whether a group or a consumer is new. As from Redis, a replica is not told when a consumer was seen.
func (t *translator) onStream(c *store.Change) {
	id := func() []byte { return stream.IDOf(c).AppendTo(nil) }
	onGroup := func(subcommand string, args ...[]byte) {
		t.selectDatabase(c.DB)
		t.command("XGROUP", append([][]byte{word(subcommand), c.Key, c.Field}, args...)...)
	}
	switch {
	case c.Event == "restore", c.Op == stream.OpTrimOne, c.Op == stream.OpState && c.Was == store.None:
		t.resend(c.DB, c.Key)
	case c.Op == stream.OpAppend:
		t.send(c, "XADD", slices.AppendSeq([][]byte{id()}, stream.WordsOf(c))...)
	case c.Op == stream.OpRemove:
		t.extend(c.DB, "XDEL", c.Key, id())
	case c.Op == stream.OpTrim:
		if next, exists := stream.IDOf(c).Next(); exists {
			t.send(c, "XTRIM", word("MINID"), next.AppendTo(nil))
		} else {
			t.send(c, "XTRIM", word("MAXLEN"), word("0"))
		}
	case c.Op == stream.OpState:
		s := stream.StateOf(c)
		t.send(c, "XSETID", s.LastID.AppendTo(nil), word("ENTRIESADDED"), number(s.Added), word("MAXDELETEDID"), s.MaxDeletedID.AppendTo(nil))
	case c.Op == stream.OpPutGroup && c.Event == "xgroup-create":
		onGroup("CREATE", id(), word("MKSTREAM"), word("ENTRIESREAD"), number(c.N))
	case c.Op == stream.OpPutGroup:
		onGroup("SETID", id(), word("ENTRIESREAD"), number(c.N))
	case c.Op == stream.OpRemoveGroup:
		onGroup("DESTROY")
	case c.Op == stream.OpPutConsumer && c.Event != "":
		onGroup("CREATECONSUMER", stream.ConsumerOf(c).Name)
	case c.Op == stream.OpRemoveConsumer:
		onGroup("DELCONSUMER", c.Value)
	case c.Op == stream.OpPutToken:
		t.send(c, "XIDMPRECORD", c.Field, stream.TokenOf(c).Name, id())
	case c.Op == stream.OpIdempotence:
		if i := stream.IdempotenceOf(c); i.Seconds != 0 {
			t.send(c, "XCFGSET", word("IDMP-DURATION"), number(i.Seconds), word("IDMP-MAXSIZE"), number(i.MaxTokens))
		}
	case c.Op == stream.OpPutPending && stream.PendingOf(c).Released():
		t.send(c, "XNACK", c.Field, word("FAIL"), word("IDS"), word("1"), id(), word("RETRYCOUNT"), number(stream.PendingOf(c).Deliveries), word("FORCE"))
	case c.Op == stream.OpPutPending:
		p := stream.PendingOf(c)
		t.send(c, "XCLAIM", c.Field, p.Consumer, word("0"), id(),
			word("TIME"), number(p.DeliveredAt), word("RETRYCOUNT"), number(p.Deliveries), word("FORCE"), word("JUSTID"))
	case c.Op == stream.OpRemovePending:
		t.send(c, "XACK", c.Field, id())
	}
}

func (t *translator) resend(db int, key []byte) {
	if t.resent == nil {
		t.resent = map[dbKey]struct{}{}
	}
	t.resent[dbKey{db, string(key)}] = struct{}{}
}

func (t *translator) isResent(db int, key []byte) bool {
	_, resent := t.resent[dbKey{db, string(key)}]
	return resent
}

// sendWhole runs after the commit, when it is too late for a budget to refuse anything, and nothing may expire.
func (t *translator) sendWhole(tx *store.Tx, k dbKey) {
	budget, borrowed := tx.Budget, tx.Borrowed()
	tx.Budget = nil
	if e := tx.Stored(k.db, []byte(k.key)); e.Exists() {
		t.keyed(k.db, "RESTORE", e.Key(), number(e.Deadline()), rdb.Dump(&e), word("REPLACE"), word("ABSTTL"))
	} else {
		t.keyed(k.db, "DEL", e.Key())
	}
	tx.Budget = budget
	tx.Repay(borrowed)
}
