package txn

import (
	"sync"
	"time"

	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
	"gridis/tenant/intent"
)

// Peers is how a Resolver reaches the others.
type Peers interface {
	// Leader is the member that is thought to lead a tenant's shard, or 0.
	Leader(t *tenant.Tenant, shard int) uint64
	// AskResolver returns the answer of a member's Resolver.Serve, or nil.
	AskResolver(member uint64, request []byte) []byte
}

// Resolver finishes the transactions whose coordinators have not, and forgets the decisions that nobody needs any more.
type Resolver struct {
	Peers   Peers
	Tenants *tenant.Registry
	Pacer   store.Pacer
}

// SweepPeriod is how often to call Sweep. A coordinator that is alive has usually finished within one.
const SweepPeriod = 200 * time.Millisecond

// The requests, each of which is followed by a tenant's number and some names.
const (
	askVerdicts = iota // of their deciders: has each committed?
	askApplied         // of their holders: apply each, since it has
)

// A verdict is the answer about one name.
type verdict = byte

const (
	unknown verdict = iota
	yes
	no
)

// Sweep deals with a tenant's intents and decisions in the shards that this member leads.
func (r *Resolver) Sweep(t *tenant.Tenant) {
	intents, decisions := t.Intents.Contents()
	isDue := func(name intent.Name, since time.Time) bool {
		return t.Store.Led().Covers(1<<name.Shard) && time.Since(since) > SweepPeriod
	}
	var doubted, deciders []intent.Name
	for name, h := range intents {
		if h.Logged && isDue(name, h.Since) {
			doubted, deciders = append(doubted, name), append(deciders, intent.Name{ID: name.ID, Shard: h.Decider})
		}
	}
	tx := t.NewTx(r.Pacer)
	for i, v := range r.ask(t, askVerdicts, deciders) {
		// One that cannot be ended now is asked about again.
		switch v {
		case yes:
			_, _ = apply(tx, doubted[i])
		case no:
			_, _, _ = resolve(tx, doubted[i], nil)
		}
	}
	for name, d := range decisions {
		if !isDue(name, d.Since) {
			delete(decisions, name)
		}
	}
	r.forget(tx, decisions)
}

// forget drops those of some decisions whose intents have all been applied, for good.
func (r *Resolver) forget(tx *tenant.Tx, decisions map[intent.Name]intent.Decision) {
	t := tx.Tenant()
	var names, intents []intent.Name
	for name := range decisions {
		names = append(names, name)
	}
	// A decision in memory may not have committed yet.
	var owners []intent.Name
	for i, v := range verdicts(tx, names, func(name intent.Name) verdict { return decisionOn(t, name) }) {
		for shard := range decisions[names[i]].Intents.All() {
			if v == yes {
				intents, owners = append(intents, intent.Name{ID: names[i].ID, Shard: shard}), append(owners, names[i])
			}
		}
	}
	needed := map[intent.Name]bool{}
	for i, v := range r.ask(t, askApplied, intents) {
		needed[owners[i]] = needed[owners[i]] || v != yes
	}
	var byShard [store.ShardCount][]intent.Name
	for name, isNeeded := range needed {
		if !isNeeded {
			byShard[name.Shard] = append(byShard[name.Shard], name)
		}
	}
	for shard, spent := range byShard {
		if len(spent) > 0 {
			_, _ = transact(tx, 1<<shard, func() { // otherwise the shard's next leader does
				for _, name := range spent {
					t.Intents.Decide(tx.Tx, name, 0)
				}
			})
		}
	}
}

// ask has the leader of each name's shard answer for it.
func (r *Resolver) ask(t *tenant.Tenant, question int64, names []intent.Name) []verdict {
	places, answers := map[uint64][]int{}, make([]verdict, len(names))
	for i, name := range names {
		leader := r.Peers.Leader(t, name.Shard)
		places[leader] = append(places[leader], i)
	}
	delete(places, 0)
	var asking sync.WaitGroup
	for member, own := range places {
		request := codec.Record(nil).Int(question).Int(int64(t.Number()))
		for _, i := range own {
			request = request.Text(string(names[i].ID)).Int(int64(names[i].Shard))
		}
		asking.Go(func() {
			if answer := r.Peers.AskResolver(member, request); len(answer) == len(own) {
				for k, i := range own {
					answers[i] = answer[k]
				}
			}
		})
	}
	asking.Wait()
	return answers
}

// Serve answers another member's Resolver. It may wait.
func (r *Resolver) Serve(request []byte) []byte {
	in := codec.Read(request)
	question, t := in.Int(), r.Tenants.Numbered(uint64(in.Int()))
	var names []intent.Name
	for len(in.Rest()) > 0 {
		names = append(names, intent.Name{ID: intent.ID(in.Text()), Shard: int(in.Int())})
	}
	if t == nil {
		return make([]verdict, len(names))
	}
	tx := t.NewTx(r.Pacer)
	if question == askVerdicts {
		return verdicts(tx, names, func(name intent.Name) verdict { return decisionOn(t, name) })
	}
	for _, name := range names {
		_, _ = apply(tx, name) // a failure shows in the verdict
	}
	return verdicts(tx, names, func(name intent.Name) verdict {
		if t.Intents.Find(name) != nil {
			return unknown
		}
		return yes
	})
}

// decisionOn needs the decider's lock. A transaction holds that from before it prepares anywhere until it has its intent here.
func decisionOn(t *tenant.Tenant, name intent.Name) verdict {
	switch {
	case t.Intents.Decided(name):
		return yes
	case t.Intents.Find(name) != nil:
		return unknown
	}
	return no
}

// verdicts judges each name under its shard's lock, as a read: the verdict counts only if what it rests on commits.
func verdicts(tx *tenant.Tx, names []intent.Name, judge func(intent.Name) verdict) []verdict {
	var byShard [store.ShardCount][]int
	var commits [store.ShardCount]*store.Commit
	answers := make([]verdict, len(names))
	for i, name := range names {
		byShard[name.Shard] = append(byShard[name.Shard], i)
	}
	for shard, places := range byShard {
		if len(places) > 0 {
			commits[shard], _ = transact(tx, 1<<shard, func() { // after an error they stay unknown
				for _, i := range places {
					answers[i] = judge(names[i])
				}
			})
		}
	}
	for i, name := range names {
		if commits[name.Shard].Wait() != nil {
			answers[i] = unknown
		}
	}
	return answers
}
