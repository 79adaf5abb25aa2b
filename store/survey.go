package store

import (
	"math/rand/v2"
	"sort"

	"gridis/store/alloc"
	"gridis/store/table"
)

const (
	maxVictims    = 64
	keysPerVictim = 5
	keysPerSurvey = maxVictims * keysPerVictim
	maxSweepSteps = 4 * keysPerSurvey // regions, which bounds a step even if few of their keys may be evicted
)

// Survey is one round of looking for keys to evict.
//
// Each space has a hand that goes round its table. A survey moves every hand
// on by the same share of a lap, and picks the fifth of the keys passed that
// the policy values least. Unlike random sampling, that misses no key, reads
// slots in order, and can overlap its cache misses. And as the keys of all
// shards are compared, it does not matter how they are spread.
//
// The zero Survey is ready: give it to Tx.Survey for each shard, then to Store.Nominate.
type Survey struct {
	worst        [maxVictims]Victim // the least valued first
	seen, pinned int
	population   int
}

// Survey adds a locked shard's share to a survey.
func (tx *Tx) Survey(s *Survey, shardIndex int) {
	if !tx.led.Covers(1<<shardIndex) || tx.store.Follows() {
		return
	}
	policy, seconds := tx.store.Policy(), tx.seconds()
	for db, sp := range tx.store.shards[shardIndex].spaces() {
		keys := sp.evictable(policy)
		if keys == 0 || IsStaged(db) {
			continue
		}
		s.population += keys
		total := max(int(tx.store.victims.population.Load()), s.population)
		share := min((keys*keysPerSurvey+rand.IntN(total))/total, keys)
		sp.sweep(policy, share, func(slot table.Slot, r record) (counts bool) {
			if e := tx.entryAt(shardIndex, db, slot); e.isPinned() {
				s.pinned++
				return false
			}
			u := r.lastUse().aged(policy)
			r.setLastUse(u)
			s.consider(Victim{worth: policy.worth(r, seconds), slot: slot, use: u, db: uint16(db), shard: uint8(shardIndex)})
			return true
		})
		tx.Work(share)
	}
}

func (sp *space) evictable(p Policy) int {
	switch {
	case sp == nil || p == NoEviction:
		return 0
	case p.volatile():
		return sp.expiring
	}
	return sp.keys.Len()
}

// sweep moves the hand past about count keys that the policy may evict.
func (sp *space) sweep(p Policy, count int, visit func(table.Slot, record) (counts bool)) {
	pass := func(slot table.Slot) {
		if r := sp.record(slot.Ref()); (!p.volatile() || r.deadline() != 0) && visit(slot, r) {
			count--
		}
	}
	due := func(ref alloc.Ref) int64 { return sp.record(ref).due() }
	for step := 0; count > 0 && step < maxSweepSteps; step++ {
		if p.volatile() {
			sp.hand = sp.deadlines.Sweep(&sp.keys, sp.hand, due, pass)
		} else {
			sp.hand = sp.keys.Scan(sp.hand, count, pass)
		}
	}
}

// worth orders records: the lowest is evicted first.
func (p Policy) worth(r record, seconds use) int64 {
	switch u := r.lastUse(); {
	case p.CountsFrequency():
		return int64(u.frequency(seconds))
	case p.keepsHeat():
		return int64((u.heat() + 1) << 27 / (u.since(seconds, secondsBits) + 2))
	case p == VolatileTTL:
		return r.deadline()
	}
	return rand.Int64()
}

func (s *Survey) consider(v Victim) {
	at := min(s.seen, maxVictims-1)
	s.seen++
	if s.seen > maxVictims && v.worth >= s.worst[at].worth {
		return
	}
	place := sort.Search(at, func(i int) bool { return v.worth < s.worst[i].worth })
	copy(s.worst[place+1:at+1], s.worst[place:at])
	s.worst[place] = v
}

// Nominate makes a finished survey's choice the next victims. It reports false if the policy may evict nothing.
func (s *Store) Nominate(survey *Survey) bool {
	s.victims.population.Store(int64(survey.population))
	s.victims.replace(survey.worst[:min((survey.seen+keysPerVictim-1)/keysPerVictim, maxVictims)])
	return survey.population > 0 && (survey.seen > 0 || survey.pinned == 0)
}

// Worth is what the policy thinks of a typical nominee of a finished survey, which must have found some. It can be
// compared, as a ratio, with that of a survey of other shards.
func (tx *Tx) Worth(survey *Survey) int64 {
	worth := survey.worst[min(survey.seen/keysPerVictim, maxVictims)/2].worth
	switch policy := tx.store.Policy(); {
	case policy == VolatileTTL:
		return max(worth-tx.now, 0)
	case policy.ranksKeys():
		return worth
	}
	return 0
}
