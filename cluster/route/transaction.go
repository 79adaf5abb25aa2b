package route

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"gridis/cluster/txn"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/intent"
)

// A transaction is the coordinator's side of one that may span partitions. It has a branch on each member that it
// needs, its own included, and locks them in the order of the members. What it finds that it needs out of that order, it
// takes only if that is free. Otherwise it lets go of everything, and starts again with what it has learnt.
type transaction struct {
	rt           *router
	need         engine.Need    // it only grows
	participants []*participant // in order
	self         *participant

	// Of the try under way:
	leaders   [store.ShardCount]uint64
	obstacle  error
	blocked   *participant // that met it
	unchecked store.Shards // see TakeUnchecked
}

// A participant is a member, as a transaction knows it.
type participant struct {
	member uint64
	link   *link // nil for the coordinator's own, and until something is sent
	// engaged says that it may have locks, intents or a place in line, and so must hear of the end.
	engaged bool

	// Of the try under way:
	planned, used store.Shards
	open, cached  bool
	progress
}

// progress is what a branch has done, as far as the coordinator's savepoints have kept it.
type progress struct {
	shares  int
	written store.Shards
	clears  bool
}

// Coordinate implements engine.Router.
func (rt *router) Coordinate(need engine.Need, work func() error) (partitions int, err error) {
	t := &transaction{rt: rt, need: need}
	if need.Watches && rt.watch != nil {
		t.need.Add(rt.watch.keys)
	}
	t.self, rt.txn = t.participant(rt.cluster.Self()), t
	defer t.end()
	for tries := 1; ; tries++ {
		// A function's variables have no undo, so it is best not begun until it has all that it is known to need.
		err := t.begin(tries > 1 || need.Latches == store.AllShards)
		if err == nil {
			err = work()
		}
		err = cmp.Or(t.obstacle, err)
		if err == nil && t.unchecked != 0 {
			err = tenant.ErrNotLeader // a branch knows of a constraint that this member has yet to hear of
		}
		if err == nil {
			return t.commit()
		}
		t.rollback()
		if err := t.overcome(err, tries); err != nil {
			return 0, err
		}
	}
}

func (t *transaction) participant(member uint64) *participant {
	i, found := slices.BinarySearchFunc(t.participants, member, func(p *participant, member uint64) int { return cmp.Compare(p.member, member) })
	if !found {
		t.participants = slices.Insert(t.participants, i, &participant{member: member})
	}
	return t.participants[i]
}

// leader is the same for the whole of a try. It is 0 if there is none.
func (t *transaction) leader(shard int) uint64 {
	if t.leaders[shard] == 0 {
		t.leaders[shard] = t.rt.leaderOf(1 << shard)
	}
	return t.leaders[shard]
}

// An owner is a participant, with those of some shards that it leads.
type owner struct {
	*participant
	shards store.Shards
}

// owners lists them in the order of locking.
func (t *transaction) owners(shards store.Shards) (owners []owner, err error) {
	for i := range shards.All() {
		member := t.leader(i)
		if member == 0 {
			return nil, t.stop(tenant.ErrNotLeader)
		}
		at, found := slices.BinarySearchFunc(owners, member, func(o owner, member uint64) int { return cmp.Compare(o.member, member) })
		if !found {
			owners = slices.Insert(owners, at, owner{participant: t.participant(member)})
		}
		owners[at].shards |= 1 << i
	}
	return owners, nil
}

// begin opens the coordinator's own branch, and so those that come before it. The later ones open with their first share, unless eager.
func (t *transaction) begin(eager bool) error {
	t.leaders, t.obstacle, t.unchecked = [store.ShardCount]uint64{}, nil, 0
	owners, err := t.owners(t.need.Shards())
	if err != nil {
		return err
	}
	for _, o := range owners {
		o.planned = o.shards
	}
	if t.need.RunsLua && t.self.planned|t.need.Latches == 0 {
		t.need.Latches = 1 << rand.IntN(store.ShardCount)
	}
	var watched store.Shards
	if t.need.Watches {
		watched = t.rt.watchRef.shards
	}
	if _, err := t.reach(t.self, step{}); err != nil {
		return err
	}
	for _, p := range t.participants {
		checksWatch := p.planned&watched != 0
		if !checksWatch && (!eager || p.open || p.planned == 0) {
			continue
		}
		a, err := t.reach(p, step{checksWatch: checksWatch})
		if err != nil {
			return err
		}
		if a.dirty {
			t.rt.x.Watcher.MarkDirty()
		}
	}
	return nil
}

// reach has a participant lock what a step needs, and do it.
func (t *transaction) reach(p *participant, s step) (answer, error) {
	t.need.Add(s.need)
	t.need.Latches |= s.latches
	p.planned |= s.need.Shards()
	if !p.open {
		for _, earlier := range t.participants {
			if earlier.member < p.member && !earlier.open && earlier.planned != 0 {
				if _, err := t.reach(earlier, step{}); err != nil {
					return answer{}, err
				}
			}
		}
		s.opens, s.waiting, s.need = true, t.waitingAt(p), t.need.In(p.planned)
		if p == t.self {
			s.latches = t.need.Latches
		}
	}
	var a answer
	if s.opens {
		t.rt.x.Locking(func() { a = t.ask(p, s) })
	} else {
		a = t.ask(p, s)
	}
	if err := a.obstacle(); err != nil {
		t.blocked = p
		return a, t.stop(err)
	}
	p.open, p.used, p.cached = true, p.used|s.need.Shards(), p.cached || a.cached
	if len(a.messages) > 0 {
		t.rt.x.Tx().EmitAll(intent.DecodeChanges(a.messages)) // where the coordinator's savepoints cover them
	}
	return a, nil
}

func (t *transaction) waitingAt(next *participant) txn.Waiting {
	waiting := txn.ForAnything
	for _, p := range t.participants {
		switch {
		case !p.open || p == t.self && t.rt.x.Tx().Locked() == 0:
		case p.member > next.member:
			return txn.ForNothing
		default:
			waiting = txn.ForLocks
		}
	}
	return waiting
}

// Latch implements engine.Router.
func (rt *router) Latch(shards store.Shards) (err error) {
	if !rt.x.Tx().Locked().Covers(shards) {
		_, err = rt.txn.reach(rt.txn.self, step{latches: shards})
	}
	return err
}

// stop ends the try, and returns the error for its handlers.
func (t *transaction) stop(obstacle error) error {
	t.obstacle = cmp.Or(t.obstacle, obstacle)
	return t.rt.x.StartOver()
}

// rollback ends every branch, but keeps their places in line.
func (t *transaction) rollback() {
	t.tell(slices.DeleteFunc(slices.Clone(t.participants), func(p *participant) bool { return !p.open && p != t.blocked }), step{kind: stepRollback})
	for _, p := range t.participants {
		p.used, p.open, p.cached, p.progress = 0, false, false, progress{}
	}
}

// overcome readies the next try after an obstacle, or returns the error with which the transaction ends.
func (t *transaction) overcome(obstacle error, tries int) error {
	const maxNarrowTries, maxTries = 3, 64
	if t.wasOwnBusy(obstacle) {
		obstacle = txn.ErrInUse
	}
	switch {
	case obstacle != txn.ErrInUse && obstacle != txn.ErrFenced:
		return obstacle
	case tries == maxTries:
		return tenant.ErrNotLeader // so that the request's own time limit has a say
	case obstacle == txn.ErrFenced:
		p := t.blocked
		a := t.ask(p, step{opens: true, waiting: txn.ForAnything, need: t.need.In(p.planned)})
		t.tell([]*participant{p}, step{kind: stepRollback})
		if err := a.obstacle(); err != nil {
			return err
		}
	case tries >= maxNarrowTries: // so that its work is not done many times over
		for i := range store.ShardCount {
			if t.leader(i) != 0 {
				t.need.AddShards(1 << i)
			}
		}
	}
	for _, p := range t.participants {
		p.planned = 0
	}
	return nil
}

// wasOwnBusy reports whether a branch would not wait for a lock because this transaction's own script, which has now stopped, was busy.
func (t *transaction) wasOwnBusy(obstacle error) bool {
	reply, _ := errors.AsType[resp.Error](obstacle)
	return t.need.RunsLua && reply.Code() == "BUSY" && t.rt.x.Tenant.Busy.Err() == nil
}

func (t *transaction) end() {
	t.rt.txn = nil
	t.tell(slices.DeleteFunc(t.participants, func(p *participant) bool { return !p.engaged }), step{kind: stepLeave})
}
