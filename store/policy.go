package store

import (
	"fmt"
	"slices"
	"strings"
)

// Policy says which keys are evicted. It is one of Redis's.
type Policy uint8

// The policies. The volatile ones take only keys that have a deadline.
const (
	NoEviction Policy = iota
	AllKeysLRU
	AllKeysLFU
	AllKeysLRM
	AllKeysRandom
	VolatileLRU
	VolatileLFU
	VolatileLRM
	VolatileRandom
	VolatileTTL
)

var policyNames = []string{
	"noeviction", "allkeys-lru", "allkeys-lfu", "allkeys-lrm", "allkeys-random",
	"volatile-lru", "volatile-lfu", "volatile-lrm", "volatile-random", "volatile-ttl",
}

// ParsePolicy reads a policy's name, in any letter case.
func ParsePolicy(name string) (Policy, error) {
	at := slices.Index(policyNames, strings.ToLower(name))
	if at < 0 {
		return 0, fmt.Errorf("the eviction policy must be one of %s", strings.Join(policyNames, ", "))
	}
	return Policy(at), nil
}

func (p Policy) String() string { return policyNames[p] }

// CountsFrequency reports whether the policy keeps Entry.Frequency, in place of Entry.IdleSeconds.
func (p Policy) CountsFrequency() bool { return p == AllKeysLFU || p == VolatileLFU }

// ranksKeys reports whether the policy keeps a frequency or a heat.
func (p Policy) ranksKeys() bool {
	const ranking = 1<<AllKeysLRU | 1<<AllKeysLFU | 1<<AllKeysLRM | 1<<VolatileLRU | 1<<VolatileLFU | 1<<VolatileLRM
	return uint32(ranking)>>(p%32)&1 != 0
}

func (p Policy) keepsHeat() bool { return p == AllKeysLRU || p == VolatileLRU || p.ignoresReads() }

func (p Policy) ignoresReads() bool { return p == AllKeysLRM || p == VolatileLRM }

func (p Policy) volatile() bool { return p >= VolatileLRU }

// Policy is the store's at this moment.
func (s *Store) Policy() Policy { return Policy(s.policy.Load()) }

// SetPolicy changes it. What the old one knew of each key is corrected as keys are used.
func (s *Store) SetPolicy(p Policy) {
	if Policy(s.policy.Swap(uint32(p))) != p {
		s.victims.replace(nil)
	}
}
