package command

import (
	"math/rand/v2"
	"slices"
	"time"

	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

// Merge says how the replies of a spread tenant's partitions make one. A command that has keys
// gives each partition its own. One that has none, and no Merge, is on its own to find the data.
type Merge uint8

// The ways.
const (
	NoMerge     Merge = iota
	Sum               // of integers
	Concatenate       // arrays
	ByKey             // arrays with an item for each key
	Agree             // all are the same
	AnyOne            // of those that found something
)

type scattering struct {
	tenant *tenant.Tenant
	order  func(store.Shards) *order
	race   bool
}

// scatter has each member run an order for those of the shards that it leads.
func (cl *Client) scatter(shards store.Shards, s scattering) (done []*order, err error) {
	for {
		orders, missing := cl.divide(shards, s)
		if missing == 0 {
			cl.exchange(orders, s.race)
		}
		// The rest of a race that one member has dropped out of were only called off, so all start again.
		if s.race && slices.ContainsFunc(orders, func(o *order) bool { return o.fate == notRun }) {
			orders = nil
		}
		for _, o := range orders {
			if o.fate != notRun {
				done, shards = append(done, o), shards&^o.shards
				cl.work.waitingSince = time.Time{} // time spent at work is not time without a leader
			}
		}
		if shards == 0 {
			return done, nil
		}
		if err := cl.awaitLeader(); err == ErrClusterDown && slices.ContainsFunc(done, func(o *order) bool { return o.writes }) {
			return nil, errCutShort
		} else if err != nil {
			return nil, err
		}
	}
}

func (cl *Client) divide(shards store.Shards, s scattering) (orders []*order, missing store.Shards) {
	led := map[uint64]store.Shards{}
	for i := range shards.All() {
		led[cl.engine.Cluster.Leader(s.tenant, i)] |= 1 << i
	}
	for member, own := range led {
		o := s.order(own)
		if o.to, o.destination, o.caching = member, (destination{share, own, noSlot}), cl.HasCachingException(); s.tenant != cl.tenant {
			o.manner = here
		}
		orders = append(orders, o)
	}
	return orders, led[0]
}

// Relay has the command run again by the leader of a shard, where it does not Coordinate, and replies as that does.
func (c *Call) Relay(shard store.Shards) error {
	orders, err := c.Client.scatter(shard, scattering{tenant: c.Tenant, order: func(store.Shards) *order {
		return &order{words: c.Words, writes: c.Spec.writes()}
	}})
	if err != nil {
		return err
	}
	c.Reply.Raw(orders[0].reply)
	return orders[0].failure()
}

// Serves is the shards that the command may show and change.
func (c *Call) Serves() store.Shards {
	if c.Engine.Cluster == nil {
		return store.AllShards
	}
	return c.Client.tx.Serves
}

// split runs a request in every partition that it concerns.
func (cl *Client) split(p *pending) error {
	shards, prefix, step := store.AllShards, len(p.Words), 1
	if keys := p.Spec.Keys; len(keys) > 0 {
		shards, prefix, step = p.shards, p.Spec.nameWords+keys[0].First, max(keys[0].Step, 1)
	}
	if (len(p.Words)-prefix)%step != 0 {
		return p.Spec.errArity()
	}
	groups := slices.Collect(slices.Chunk(p.Words[prefix:], step))
	orders, err := cl.scatter(shards, scattering{tenant: cl.tenant, order: func(own store.Shards) *order {
		o := &order{words: slices.Clip(p.Words[:prefix]), writes: p.Spec.writes()}
		for _, group := range groups {
			if own.Covers(store.ShardOf(group[0])) {
				o.words = append(o.words, group...)
			}
		}
		return o
	}})
	if err != nil {
		return err
	}
	cl.adopt(p.Spec, &order{answer: answer{reply: merge(p.Spec.Merge, orders, groups, cl.protocol)}})
	return nil
}

func merge(how Merge, orders []*order, groups [][][]byte, protocol resp.Protocol) []byte {
	if how == AnyOne {
		return pickOne(orders)
	}
	var total int64
	var items [store.ShardCount]*[]byte // the rest of the reply that has each shard's
	for _, o := range orders {
		if o.failure() != nil {
			return o.reply
		}
		head, rest, _ := resp.NextToken(o.reply)
		for i := range o.shards.All() {
			items[i] = &rest
		}
		total += head.N
	}
	w := resp.Writer{Protocol: protocol}
	switch how {
	case Sum:
		w.Int64(total)
	case Concatenate:
		w.Array(int(total))
		for _, o := range orders {
			w.Raw(*items[o.shards.First()])
		}
	case ByKey:
		w.Array(len(groups))
		for _, group := range groups {
			from := items[store.ShardOf(group[0]).First()]
			_, rest, _ := resp.NextValue(*from)
			w.Raw((*from)[:len(*from)-len(rest)])
			*from = rest
		}
	default:
		return orders[0].reply
	}
	return w.Bytes()
}

func pickOne(orders []*order) []byte {
	found := slices.DeleteFunc(slices.Clone(orders), func(o *order) bool {
		head, _, _ := resp.NextToken(o.reply)
		return head.IsNull() || errorIn(o.reply).Code() == "NOTBUSY"
	})
	if len(found) == 0 {
		return orders[0].reply
	}
	return found[rand.IntN(len(found))].reply
}
