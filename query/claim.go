package query

import (
	"math/rand/v2"
	"slices"

	"gridis/query/ordered"
	"gridis/query/value"
	"gridis/store"
	"gridis/store/codec"
	"gridis/store/ledger"
)

// This file keeps the claims on entries.
//
// They are in a ledger, under the entry's key, so that they have its shard and its fences. A claim lasts as long as
// its entry, in order to count deliveries. So that takers need not step over the entries that are hidden,
// a shelf among many of those gets a second tree, of the rest.

// ClaimSort is the sort of a key's claims in change records.
const ClaimSort = "claim"

// Claim is an entry's latest. The zero Claim is that of an entry which has never had one.
type Claim struct {
	DB int
	// Until is the last millisecond for which the entry is hidden, or 0 once it has returned.
	Until int64
	// Token is 0 unless a worker holds the claim.
	Token      int64
	Deliveries int64
}

func (c Claim) hides(now int64) bool { return c.Until >= max(now, 1) }

// KeepClaims has a store keep the registry's claims. It comes before there are any transactions.
func (r *Registry) KeepClaims(s *store.Store) {
	r.claims.Open(s, ClaimSort)
	r.claims.Changing = func(tx *store.Tx, old, next ledger.Record) { r.observe(tx).claimsChanging(old, next) }
}

// claimsIn has a key's claim in each database.
func claimsIn(record ledger.Record) (claims []Claim) {
	for r := codec.Read([]byte(record.Value)); len(r.Rest()) > 0; {
		claims = append(claims, Claim{int(r.Int()), r.Int(), r.Int(), r.Int()})
	}
	return claims
}

func claimIn(record ledger.Record, db int) Claim {
	for _, c := range claimsIn(record) {
		if c.DB == db {
			return c
		}
	}
	return Claim{DB: db}
}

func recordOf(key string, claims []Claim) ledger.Record {
	record, r := ledger.Record{Name: key}, codec.Record(nil)
	for _, c := range claims {
		if c.Deliveries > 0 {
			r = r.Int(int64(c.DB)).Int(c.Until).Int(c.Token).Int(c.Deliveries)
		}
		if c.Until != 0 && (record.Deadline == 0 || c.Until < record.Deadline) {
			record.Deadline = c.Until
		}
	}
	record.Value = string(r)
	return record
}

// withClaim is a key's record once it has a claim in that claim's database.
func withClaim(record ledger.Record, key string, c Claim) ledger.Record {
	return recordOf(key, append(slices.DeleteFunc(claimsIn(record), func(old Claim) bool { return old.DB == c.DB }), c))
}

func (r *Registry) claimOn(db int, key []byte) Claim { return claimIn(r.claims.Get(key), db) }

// Hides reports whether a claim hides an entry, whose shard is locked.
func (r *Registry) Hides(tx *store.Tx, db int, key []byte) bool {
	return r.claimOn(db, key).hides(tx.Now())
}

// Held returns an entry's claim, if the token is that of one which has not lapsed.
func (r *Registry) Held(e *store.Entry, token int64) (_ Claim, held bool) {
	catchUp(e.Tx())
	c := r.claimOn(e.DB(), e.Key())
	return c, e.Exists() && token != 0 && c.Token == token && c.Until >= e.Tx().Now()
}

// SetClaim replaces the claim on an entry of the selected database.
func (r *Registry) SetClaim(tx *store.Tx, key []byte, c Claim) {
	r.claims.Put(tx, withClaim(r.claims.Get(key), string(key), c))
}

func (r *Registry) claim(e *store.Entry, millis int64) Claim {
	c := r.claimOn(e.DB(), e.Key())
	c.Until, c.Token, c.Deliveries = e.Tx().Now()+millis, 1+rand.Int64N(1<<63-1), c.Deliveries+1
	r.SetClaim(e.Tx(), e.Key(), c)
	return c
}

// ClaimCounts sorts the entries that have ever been claimed by their state now.
type ClaimCounts struct {
	// Held have a worker, Delayed were released and are still hidden, and Returned can be claimed again.
	Held, Delayed, Returned int
}

// Merge adds the counts of other shards.
func (n *ClaimCounts) Merge(other ClaimCounts) {
	n.Held, n.Delayed, n.Returned = n.Held+other.Held, n.Delayed+other.Delayed, n.Returned+other.Returned
}

// CountClaims counts the keyset's visible entries in the selected database, whatever the Example.
func (s *Search) CountClaims(shards store.Shards) (n ClaimCounts, err error) {
	for shard := range shards.All() {
		err = s.locked(1<<shard, func() error {
			n.Merge(s.countClaimsIn(shard))
			return nil
		})
		if err != nil {
			break
		}
	}
	return n, err
}

func (s *Search) countClaimsIn(shard int) (n ClaimCounts) {
	catchUp(s.Tx)
	for _, record := range s.Registry.claims.In(shard) {
		s.Tx.Work(1)
		c, key := claimIn(record, s.Tx.DB()), []byte(record.Name)
		if c.Deliveries == 0 || !s.Keyset.Pattern.Includes(key) || !s.Visible(key) {
			continue
		}
		switch e := s.Tx.Peek(c.DB, key); {
		case !e.Exists() || !s.Keyset.Show(&s.view, &e):
		case !c.hides(s.Tx.Now()):
			n.Returned++
		case c.Token == 0:
			n.Delayed++
		default:
			n.Held++
		}
	}
	return n
}

// ClaimsDue is the shards for which LapseClaims has work.
func (r *Registry) ClaimsDue(now int64) store.Shards { return r.claims.Due(now) }

// LapseClaims returns some of a shard's entries whose claims have run out, and reports whether there are more.
func (r *Registry) LapseClaims(tx *store.Tx, shard int) (more bool) {
	defer tx.Select(tx.DB())
	return r.claims.LapseSome(tx, shard, func(record ledger.Record) ledger.Record {
		claims := claimsIn(record)
		c := claims[slices.IndexFunc(claims, func(c Claim) bool { return c.Until == record.Deadline })]
		tx.Select(c.DB) // blocked takers go by the change's
		c.Until, c.Token = 0, 0
		return withClaim(record, record.Name, c)
	})
}

// catchUp makes the claims and the indexes true of what a transaction has done so far.
func catchUp(tx *store.Tx) {
	if tx.Observer() != nil {
		observerOf(tx).forgetEnded()
		observerOf(tx).updateIndexes()
	}
}

// noteEnd is for an entry that is about to be deleted. Whatever its key holds next has not been claimed.
func (o *observer) noteEnd(e *store.Entry) {
	if c := o.registry.claimOn(e.DB(), e.Key()); c.Deliveries > 0 {
		o.ended.add(e, c)
	}
}

func (o *observer) forgetEnded() {
	for e, c := range o.ended.drain(o.tx) {
		if o.registry.claimOn(c.DB, e.Key()) == *c {
			o.registry.SetClaim(o.tx, e.Key(), Claim{DB: c.DB})
		}
	}
}

// replaceClaims comes before a database is flushed, or swapped with another.
func (o *observer) replaceClaims(db, other int) {
	_, settled := o.tx.Adopted()
	for shard := range o.tx.Locked().All() {
		if o.tx.Replaying() || settled {
			break
		}
		for _, record := range o.registry.claims.In(shard) {
			here, there := claimIn(record, db), claimIn(record, other)
			here.DB, there.DB = other, db
			if db == other {
				there = Claim{DB: db}
			}
			if next := withClaim(withClaim(record, record.Name, here), record.Name, there); next != record {
				o.registry.claims.Put(o.tx, next)
			}
		}
	}
	for part := range o.tx.DBSlices() {
		for _, sh := range shelvesOf(part) {
			if part.DB == db || part.DB == other {
				sh.dropUnclaimed()
			}
		}
	}
}

// claimsChanging keeps the trees of unclaimed entries true.
func (o *observer) claimsChanging(old, next ledger.Record) {
	key := []byte(next.Name)
	var seen []int
	for _, c := range slices.Concat(claimsIn(old), claimsIn(next)) {
		wasHidden, isHidden := claimIn(old, c.DB).Until != 0, claimIn(next, c.DB).Until != 0
		part, written := o.tx.DBSlice(c.DB, store.ShardOf(key).First())
		if written && wasHidden != isHidden && !slices.Contains(seen, c.DB) {
			o.setHidden(part, key, isHidden)
		}
		seen = append(seen, c.DB)
	}
}

func (o *observer) setHidden(part store.DBSlice, key []byte, hidden bool) {
	for x, sh := range shelvesOf(part) {
		if sh.unclaimed == nil || !x.pattern.Includes(key) {
			continue
		}
		o.updateIndexes()
		e := part.Find(key)
		if sh.unclaimed == nil || !o.view.Show(x.pattern, &e) || !x.takes(&o.view, x.schema.Judge(&o.view)) {
			continue
		}
		if ranks := o.appendRanksIn(nil, x); hidden {
			o.moveUnclaimed(sh, key, ranks, nil)
		} else {
			o.moveUnclaimed(sh, key, nil, ranks)
		}
	}
}

func (o *observer) moveUnclaimed(sh *shelf, key, from, to []byte) {
	tree := sh.unclaimed
	sh.each(sh.each(nil, key, from, tree.Remove), key, to, tree.Insert)
	if o.tx.Undoable() {
		key, from, to := o.tx.Keep(key), o.tx.Keep(from), o.tx.Keep(to)
		o.tx.OnUndo(0, func() {
			if sh.unclaimed == tree {
				sh.each(sh.each(nil, key, to, tree.Remove), key, from, tree.Insert)
			}
		})
	}
}

// unclaimedIn returns a shelf's second tree, which it makes if need be.
func (o *observer) unclaimedIn(part store.DBSlice, sh *shelf) *ordered.Tree {
	if sh.unclaimed != nil {
		return sh.unclaimed
	}
	sh.unclaimed = ordered.New(part.Account())
	if o.tx.Undoable() {
		o.tx.OnUndo(0, sh.dropUnclaimed)
	}
	var batch [maxBatch][]byte
	for span := (value.Span{High: value.Many.High}); ; {
		items := sh.Lowest(batch[:], span)
		for _, item := range items {
			if _, key := value.CutRanks(item, sh.width); o.registry.claimOn(part.DB, key).Until == 0 {
				sh.unclaimed.Insert(item)
			}
		}
		if len(items) < maxBatch {
			return sh.unclaimed
		}
		o.tx.Work(len(items))
		span = beyond(span, slices.Clone(items[len(items)-1]), false)
	}
}

func (sh *shelf) dropUnclaimed() {
	if sh.unclaimed != nil {
		sh.unclaimed.Release()
		sh.unclaimed = nil
	}
}
