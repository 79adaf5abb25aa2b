package store

import (
	"math/rand/v2"
	"time"
)

// use is the 24 bits in which a record keeps its history. Its policy decides their layout:
//
//	LRU, LRM    4 bits of heat, 20 bits of seconds
//	LFU         8 bits of frequency, 16 bits of minutes
//	the rest    24 bits of seconds
//
// A busy cache turns over within seconds, so a clock alone cannot rank its
// keys. Heat and frequency rise with each use, and fall as eviction's sweep
// comes past, which it does at the pace at which the cache turns over. A new
// key starts low, so one that is never used again makes way before those that are.
type use uint32

const (
	secondsBits = 20
	newHeat     = 3
	usedHeat    = 11
	maxHeat     = 15

	minutesBits    = 16
	newFrequency   = 5  // as in Redis
	exactFrequency = 20 // above this, each step takes ten more uses than the last
	maxFrequency   = 255
)

// seconds is the clock of uses. A replay has none, and its keys must not look unused for years.
func (tx *Tx) seconds() use {
	if tx.Replaying() {
		return use(time.Now().Unix())
	}
	return use(tx.now / 1000)
}

func stamp(count, clock use, clockBits int) use {
	return (count<<clockBits | clock&(1<<clockBits-1)) & useMask
}

// since is how far a clock of so many bits has moved on.
func (u use) since(clock use, clockBits int) use {
	mask := use(1)<<clockBits - 1
	if elapsed := (clock - u) & mask; elapsed < mask {
		return elapsed
	}
	return 0 // another transaction's clock was a moment ahead
}

func (u use) heat() use { return u >> secondsBits }

// frequency has lost one for each idle minute.
func (u use) frequency(seconds use) use {
	frequency := u >> minutesBits
	return frequency - min(frequency, u.since(seconds/60, minutesBits))
}

// uses is about how many times the key was used, as the ghosts remember it.
func (u use) uses(p Policy, seconds use) int {
	if p.CountsFrequency() {
		return 1 + int(max(u.frequency(seconds), newFrequency)-newFrequency)
	}
	return 1
}

// newUse is for a key that is being created.
func (e *Entry) newUse() use {
	p, seconds := e.tx.store.Policy(), e.tx.seconds()
	if !p.ranksKeys() {
		return seconds & useMask
	}
	var earlier use
	if sp := e.space(); sp != nil {
		earlier = use(sp.ghosts.recall(sp.heap, e.hash))
	}
	switch {
	case p.CountsFrequency():
		return stamp(newFrequency+earlier, seconds/60, minutesBits)
	case earlier > 0:
		return stamp(usedHeat, seconds, secondsBits)
	}
	return stamp(newHeat, seconds, secondsBits)
}

// Touch counts as a use of an existing entry.
func (e *Entry) Touch() {
	if e.epoch != e.shard.epoch || e.tx.Replaying() || e.tx.store.Policy().ranksKeys() {
		e.touchAndRank()
		return
	}
	e.record.setLastUse(use(uint64(e.tx.now)/1000) & useMask)
}

func (e *Entry) touchAndRank() {
	r, seconds := e.current(), e.tx.seconds()
	switch p := e.tx.store.Policy(); {
	case p.CountsFrequency():
		frequency := max(r.lastUse().frequency(seconds), newFrequency)
		if frequency < exactFrequency || frequency < maxFrequency && rand.N(10*(frequency-exactFrequency)+1) == 0 {
			frequency++
		}
		r.setLastUse(stamp(frequency, seconds/60, minutesBits))
	case !p.keepsHeat():
		r.setLastUse(seconds & useMask)
	case !p.ignoresReads() || e.tx.access&Counted == 0:
		r.setLastUse(stamp(min(max(r.lastUse().heat()+4, usedHeat), maxHeat), seconds, secondsBits))
	}
}

// aged is the use after a sweep has come past.
func (u use) aged(p Policy) use {
	const fading = 64 // sweeps over which a count of uses falls by about two thirds
	if p.keepsHeat() && u.heat() > 0 {
		return u - 1<<secondsBits
	}
	if frequency := u >> minutesBits; p.CountsFrequency() && frequency > 0 {
		if frequency <= newFrequency || rand.N[use](fading) < min(frequency, exactFrequency)-newFrequency {
			return u - 1<<minutesBits
		}
	}
	return u
}

// IdleSeconds is how long ago an existing entry was last used, unless the policy CountsFrequency.
// It goes round after 12 days if the policy is an LRU or LRM, and otherwise after 194.
func (e *Entry) IdleSeconds() int64 {
	clockBits := 24
	if e.tx.store.Policy().keepsHeat() {
		clockBits = secondsBits
	}
	return int64(e.current().lastUse().since(e.tx.seconds(), clockBits))
}

// SetIdleSeconds changes what IdleSeconds reports.
func (e *Entry) SetIdleSeconds(idle int64) {
	switch p, seconds := e.tx.store.Policy(), e.tx.seconds(); {
	case p.keepsHeat():
		e.current().setLastUse(stamp(newHeat, seconds-use(min(idle, 1<<(secondsBits-1))), secondsBits))
	case !p.CountsFrequency():
		e.current().setLastUse((seconds - use(min(idle, useMask/2))) & useMask)
	}
}

// Frequency is how much an existing entry is used, from 0 to 255, if the policy CountsFrequency.
func (e *Entry) Frequency() int { return int(e.current().lastUse().frequency(e.tx.seconds())) }

// SetFrequency changes what Frequency reports.
func (e *Entry) SetFrequency(frequency uint8) {
	if e.tx.store.Policy().CountsFrequency() {
		e.current().setLastUse(stamp(use(frequency), e.tx.seconds()/60, minutesBits))
	}
}
