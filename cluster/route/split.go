package route

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"gridis/command"
	"gridis/resp"
	"gridis/store"
)

// A division is a request taken apart, so that each member can be given its own keys, and their replies merged as its Spec says.
type division struct {
	spec           *command.Spec
	prefix, suffix [][]byte
	// groups has each key with the arguments that go with it, such as MSET's value or XREAD's ID.
	groups [][][]byte
}

func divide(r command.Request) (division, error) {
	s := r.Spec
	if len(s.Keys) == 0 {
		return division{spec: s, prefix: r.Words}, nil
	}
	args := r.Args()
	first, end, step := s.Keys[0].In(args)
	if (end-first)%step != 0 {
		return division{}, r.ErrArity()
	}
	d := division{s, r.Words[:s.NameWords()+first], args[end:], slices.Collect(slices.Chunk(args[first:end], step))}
	if s.Merge == command.ByStream {
		for i, id := range d.suffix {
			d.groups[i] = append(d.groups[i], id)
		}
		d.suffix = nil
	}
	return d, nil
}

func (d *division) groupsIn(shards store.Shards) [][][]byte {
	return slices.DeleteFunc(slices.Clone(d.groups), func(group [][]byte) bool { return !shards.Covers(store.ShardOf(group[0])) })
}

// wordsFor is the request with only the keys of some shards.
func (d *division) wordsFor(shards store.Shards) [][]byte {
	words, groups := slices.Clone(d.prefix), d.groupsIn(shards)
	if len(groups) > 0 && d.spec.Keys[0].Counted {
		words[len(words)-1] = strconv.AppendInt(nil, int64(len(groups)), 10)
	}
	var ids [][]byte
	for _, group := range groups {
		if d.spec.Merge == command.ByStream {
			group, ids = group[:1], append(ids, group[1])
		}
		words = append(words, group...)
	}
	return slices.Concat(words, ids, d.suffix)
}

// pin takes the IDs with which a member has said that its streams must be read again.
func (d *division) pin(shards store.Shards, words [][]byte) {
	groups := d.groupsIn(shards)
	for i, id := range words[len(words)-len(groups):] {
		groups[i][1] = id
	}
}

// A partialReply is that of the leader of some shards.
type partialReply struct {
	shards store.Shards
	reply  []byte
}

func (d *division) merge(w *resp.Writer, replies []partialReply) {
	var total int64
	var items [store.ShardCount]*[]byte // the rest of the reply that has each shard's
	for _, r := range replies {
		head, rest, _ := resp.NextToken(r.reply)
		for i := range r.shards.All() {
			items[i] = &rest
		}
		total += max(head.N, 0)
	}
	switch how := d.spec.Merge; {
	case how == command.AnyOne:
		w.Raw(pickOne(replies))
	case how == command.Sum:
		w.Int64(total)
	case how == command.Concatenate:
		w.Array(int(total))
		for _, r := range replies {
			w.Raw(*items[r.shards.First()])
		}
	case how == command.ByKey:
		w.Array(len(d.groups))
		for _, group := range d.groups {
			copyValue(w, items[store.ShardOf(group[0]).First()])
		}
	case how == command.ByStream && total > 0:
		d.mergeStreams(w, int(total), items)
	default:
		w.Raw(replies[0].reply)
	}
}

func (d *division) mergeStreams(w *resp.Writer, count int, items [store.ShardCount]*[]byte) {
	isMap := w.Protocol == resp.RESP3
	if isMap {
		w.Map(count)
	} else {
		w.Array(count)
	}
	for _, group := range d.groups {
		from := items[store.ShardOf(group[0]).First()]
		name, rest, err := resp.NextToken(*from)
		if !isMap {
			name, _, err = resp.NextToken(rest)
		}
		if err != nil || string(name.Text) != string(group[0]) {
			continue // that stream has nothing new
		}
		copyValue(w, from)
		if isMap {
			copyValue(w, from)
		}
	}
}

func copyValue(w *resp.Writer, from *[]byte) {
	_, rest, _ := resp.NextValue(*from)
	w.Raw((*from)[:len(*from)-len(rest)])
	*from = rest
}

// pickOne chooses among the members that have found something: a key, or a script to kill.
func pickOne(replies []partialReply) []byte {
	found := slices.DeleteFunc(slices.Clone(replies), func(r partialReply) bool {
		head, _, _ := resp.NextToken(r.reply)
		return head.IsNull() || resp.ErrorIn(r.reply).Code() == "NOTBUSY"
	})
	if len(found) == 0 {
		return replies[0].reply
	}
	return found[rand.IntN(len(found))].reply
}
