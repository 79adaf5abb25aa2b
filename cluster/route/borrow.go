package route

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gridis/command"
	"gridis/command/wire"
	"gridis/engine"
	"gridis/store"
	"gridis/store/replay"
	"gridis/tenant/fence"
	"gridis/tenant/intent"
)

// This file runs a command that needs keys of several members together, such as RENAME or ZUNIONSTORE.
//
// Its unchanged handler runs on one of them, the host, with copies of the others' keys. The owners then adopt the changes
// that it has made to those. A key whose contents the command does not read is lent as a stub, and the largest that it does
// read is not lent at all, since its owner is the host. So LMOVE copies one element, and no list.

// A loan is one key, on its way to the host.
type loan struct {
	store.Name
	// wanted says that the command reads the contents.
	wanted bool
	// maxBytes is the most that the owner is asked to copy. It lends a stub of anything larger.
	maxBytes int64

	lent, isStub bool
	sizeBytes    int64 // 0 if it is missing
	copy         []byte
}

func (l *loan) shard() store.Shards { return store.ShardOf([]byte(l.Key)) }

// borrowing is one command's loans, in the order of its keys.
type borrowing struct {
	*transaction
	whole *engine.Share
	loans []loan
}

var errMissedKeys = errors.New("the command has looked up keys that it was not lent")

func (t *transaction) borrow(whole *engine.Share, need fence.Footprint) error {
	b := borrowing{t, whole, loansFor(whole.Request, t.rt.x.DB())}
	member, err := b.chooseHost()
	if err != nil {
		return err
	}
	owners, _ := t.owners(need.Shards()) // they are known by now
	host := owners[slices.IndexFunc(owners, func(o owner) bool { return o.member == member })]
	b.loans = slices.DeleteFunc(b.loans, func(l loan) bool { return host.shards.Covers(l.shard()) })
	for err = errMissedKeys; err == errMissedKeys; {
		err = b.fetch(math.MaxInt64)
		if err == nil {
			err = t.undoably(func() error { return b.runAt(host, need) })
		}
	}
	return err
}

func loansFor(r command.Request, db int) (loans []loan) {
	places := map[string]int{}
	for key, declared := range r.Spec.KeysIn(r.Args()) {
		if _, known := places[string(key)]; !known {
			places[string(key)], loans = len(loans), append(loans, loan{Name: store.Name{DB: db, Key: string(key)}})
		}
		l := &loans[places[string(key)]]
		l.wanted = l.wanted || !declared.AccessIn(r.Args()).IsBlind() || !r.Spec.NamesItsKeys()
	}
	return loans
}

// chooseHost asks for the keys' sizes only if several members have some that are wanted.
func (b *borrowing) chooseHost() (member uint64, err error) {
	const smallBytes = 4 << 10 // worth less than another round trip
	var wanted store.Shards
	for _, l := range b.loans {
		if l.wanted {
			wanted |= l.shard()
		}
	}
	owners, err := b.owners(cmp.Or(wanted, b.loans[0].shard()))
	switch {
	case err != nil:
		return 0, err
	case len(owners) == 1:
		return owners[0].member, nil
	}
	if err := b.fetch(smallBytes); err != nil {
		return 0, err
	}
	sizes, found := map[uint64]int64{}, false
	for i := range b.loans {
		l := &b.loans[i]
		l.wanted = l.wanted && !found
		found = found || l.sizeBytes > 0 && b.whole.Spec.Is(command.TakesFirst)
		if l.wanted {
			sizes[b.leader(l.shard().First())] += l.sizeBytes
		}
	}
	return slices.MaxFunc(owners, func(p, q owner) int { return cmp.Compare(sizes[p.member], sizes[q.member]) }).member, nil
}

// fetch gets the loans that are lacking, and copies those that are wanted if they have no more than maxBytes.
func (b *borrowing) fetch(maxBytes int64) error {
	var need fence.Footprint
	var lacking []*loan
	for i := range b.loans {
		if l := &b.loans[i]; !l.lent || l.wanted && l.isStub {
			if l.wanted {
				l.maxBytes = maxBytes
			}
			lacking = append(lacking, l)
			need.AddKey([]byte(l.Key))
		}
	}
	owners, err := b.owners(need.Shards())
	for i := 0; i < len(owners) && err == nil; i++ {
		o := owners[i]
		err = b.fetchFrom(o, need, slices.DeleteFunc(slices.Clone(lacking), func(l *loan) bool { return !o.shards.Covers(l.shard()) }))
	}
	return err
}

func (b *borrowing) fetchFrom(o owner, need fence.Footprint, loans []*loan) error {
	var asked []loan
	for _, l := range loans {
		asked = append(asked, *l)
	}
	a, err := b.run(o, b.whole, task{kind: lendKeys, words: b.whole.Words, input: loansFormat.Encode(asked)}, need)
	if err != nil {
		return err
	}
	lent, err := loansFormat.Decode(a.output)
	for i := range lent {
		*loans[i] = lent[i]
	}
	return err
}

func (b *borrowing) runAt(host owner, need fence.Footprint) error {
	a, err := b.run(host, b.whole, task{kind: runOnCopies, words: b.whole.Words, input: loansFormat.Encode(b.loans)}, need)
	if err != nil {
		return err
	}
	missed, err := loansFormat.Decode(a.output)
	if err != nil {
		return err
	}
	if len(missed) > 0 {
		b.loans = append(b.loans, missed...)
		return errMissedKeys
	}
	return cmp.Or(b.giveBack(intent.DecodeChanges(a.changes)), a.conclude(b.whole))
}

// giveBack has the owners adopt the changes to their keys.
func (b *borrowing) giveBack(changes []store.Change) error {
	var need fence.Footprint
	for i := range changes {
		if i == 0 || string(changes[i].Key) != string(changes[i-1].Key) {
			need.AddKey(changes[i].Key)
		}
	}
	owners, err := b.owners(need.Shards())
	for i := 0; i < len(owners) && err == nil; i++ {
		o := owners[i]
		own := slices.DeleteFunc(slices.Clone(changes), func(c store.Change) bool { return !o.shards.Covers(store.ShardOf(c.Key)) })
		_, err = b.run(o, b.whole, task{kind: adoptChanges, words: b.whole.Words, input: intent.AppendChanges(nil, own)}, need)
	}
	return err
}

// Peek implements engine.Router.
func (rt *router) Peek(r command.Request, key []byte, contents bool, work func(*store.Entry)) error {
	t, tx, need := rt.txn, rt.x.Tx(), fence.Around(key)
	show := func() { work(new(tx.Peek(tx.DB(), key))) }
	if t.leader(need.Shards().First()) == t.self.member {
		if _, err := t.reach(t.self, step{need: need}); err != nil {
			return err
		}
		defer tx.Announce(tx.Recorded()) // the key may have expired
		show()
		return nil
	}
	b := borrowing{t, &engine.Share{Request: r, Reply: rt.x.Reply()}, []loan{{Name: store.Name{DB: tx.DB(), Key: string(key)}, wanted: contents}}}
	if err := b.fetch(math.MaxInt64); err != nil {
		return err
	}
	defer tx.Only(0)() // this member's own replica of the key may be behind
	withCopies(tx.Tx, b.loans, show)
	return nil
}

// lend is an owner's side of fetch.
func lend(tx *store.Tx, input []byte) ([]byte, error) {
	loans, err := loansFormat.Decode(input)
	for i := range loans {
		l := &loans[i]
		l.lent, l.copy = true, nil
		e := tx.Peek(l.DB, []byte(l.Key))
		if !e.Exists() {
			continue
		}
		e.Touch()
		l.sizeBytes = e.MemoryUsage()
		l.isStub = l.sizeBytes > l.maxBytes
		copyEntry := replay.Whole
		if l.isStub {
			copyEntry = replay.Stub
		}
		copyEntry(&e, func(c *store.Change) {
			tx.Borrow(2 * (len(c.Field) + len(c.Value))) // it is encoded once more
			l.copy = intent.AppendChange(l.copy, c, l.copy != nil)
		})
	}
	return loansFormat.Encode(loans), err
}

// runWithCopies is the host's side of runAt. It returns the keys that the handler has missed, even if that fails.
func runWithCopies(c *command.Call, input []byte) (output []byte, failure error) {
	loans, err := loansFormat.Decode(input)
	if err != nil {
		return nil, err
	}
	c.Tx.Borrow(2 * len(input))
	missed := withCopies(c.Tx, loans, func() { failure = c.Spec.Run(c) })
	return loansFormat.Encode(missed), failure
}

// withCopies runs work beside some loans, and returns those that it has lacked.
func withCopies(tx *store.Tx, loans []loan, work func()) (missed []loan) {
	var names []store.Name
	for _, l := range loans {
		names = append(names, l.Name)
	}
	fill := func() {
		for _, l := range loans {
			for _, change := range intent.DecodeChanges(l.copy) {
				replay.Apply(tx, &change)
			}
		}
	}
	for _, name := range tx.WithCopies(names, fill, work) {
		missed = append(missed, loan{Name: name, wanted: true})
	}
	return missed
}

// takeChangesToCopies removes those after the first few from a transaction.
func takeChangesToCopies(tx *store.Tx, after int, own store.Shards) []byte {
	return intent.AppendChanges(nil, tx.Extract(after, func(c *store.Change) bool { return !own.Covers(store.ShardOf(c.Key)) }))
}

// adopt is an owner's side of giveBack.
func adopt(tx *store.Tx, changes []byte) {
	tx.Adopt(intent.DecodeChanges(changes), false, func(tx *store.Tx, c *store.Change) {
		replay.FromStub(tx.Peek(c.DB, c.Key), c)
		replay.Apply(tx, c)
	})
}

var loansFormat = wire.Slice(func(c *wire.Coder, l *loan) {
	wire.Int(c, &l.DB)
	wire.Text(c, &l.Key)
	wire.Bool(c, &l.wanted)
	wire.Int(c, &l.maxBytes)
	wire.Bool(c, &l.lent)
	wire.Bool(c, &l.isStub)
	wire.Int(c, &l.sizeBytes)
	wire.Bytes(c, &l.copy)
})
