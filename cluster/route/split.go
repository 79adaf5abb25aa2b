package route

import (
	"math/rand/v2"
	"slices"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
)

// split runs a request in every partition that it concerns, each with its own keys, and merges the replies as its Spec says.
func (rt *router) split(r *engine.Request) error {
	s := r.Spec
	shards, prefix, step := store.AllShards, len(r.Words), 1
	if len(s.Keys) > 0 {
		shards, prefix, step = r.KeyShards, s.NameWords()+s.Keys[0].First, max(s.Keys[0].Step, 1)
	}
	if (len(r.Words)-prefix)%step != 0 {
		return r.ErrArity()
	}
	// A group is a key with the arguments that go with it, such as MSET's value.
	groups := slices.Collect(slices.Chunk(r.Words[prefix:], step))
	shares, err := rt.scatter(shards, false, func(led store.Shards) *forwardedRequest {
		words := slices.Clip(r.Words[:prefix])
		for _, group := range groups {
			if led.Covers(store.ShardOf(group[0])) {
				words = append(words, group...)
			}
		}
		return &forwardedRequest{request: request{words: words}, writes: rt.writes(s)}
	})
	if err != nil {
		return err
	}
	rt.reply(s, &forwardedRequest{response: response{reply: merge(s.Merge, shares, groups, rt.x.Protocol)}})
	return nil
}

func merge(how command.Merge, shares []*forwardedRequest, groups [][][]byte, protocol resp.Protocol) []byte {
	if how == command.AnyOne {
		return pickOne(shares)
	}
	var total int64
	var items [store.ShardCount]*[]byte // the rest of the reply that has each shard's
	for _, fr := range shares {
		if fr.failure() != nil {
			return fr.reply
		}
		head, rest, _ := resp.NextToken(fr.reply)
		for i := range fr.shards.All() {
			items[i] = &rest
		}
		total += head.N
	}
	w := resp.Writer{Protocol: protocol}
	switch how {
	case command.Sum:
		w.Int64(total)
	case command.Concatenate:
		w.Array(int(total))
		for _, fr := range shares {
			w.Raw(*items[fr.shards.First()])
		}
	case command.ByKey:
		w.Array(len(groups))
		for _, group := range groups {
			from := items[store.ShardOf(group[0]).First()]
			_, rest, _ := resp.NextValue(*from)
			w.Raw((*from)[:len(*from)-len(rest)])
			*from = rest
		}
	default:
		return shares[0].reply
	}
	return w.Bytes()
}

// pickOne chooses among the members that have found something: a key, or a script to kill.
func pickOne(shares []*forwardedRequest) []byte {
	found := slices.DeleteFunc(slices.Clone(shares), func(fr *forwardedRequest) bool {
		head, _, _ := resp.NextToken(fr.reply)
		return head.IsNull() || resp.ErrorIn(fr.reply).Code() == "NOTBUSY"
	})
	if len(found) == 0 {
		return shares[0].reply
	}
	return found[rand.IntN(len(found))].reply
}
