package query

import (
	"bytes"
	"slices"

	"gridis/store"
)

// This file is how a member makes one plan for shards that others lead. Its own copy of them may lag, or be missing.

// Sample is what a plan needs to know of the indexes at one leader.
type Sample struct {
	// Building names the indexes that are not ready.
	Building []string
	// Entries and Hits are estimates. Hits goes by the candidates' numbers.
	Entries int
	Hits    []int
}

// Sampler has each leader of some shards take a Sample.
type Sampler func(store.Shards) ([]Sample, error)

// Sample takes one of some shards that this member leads.
func (s *Search) Sample(shards store.Shards) (sample Sample, err error) {
	for _, x := range s.Keyset.indexes {
		if !x.ready() {
			sample.Building = append(sample.Building, string(x.name))
		}
	}
	candidates := slices.DeleteFunc(s.candidates(s.Example), func(c candidate) bool { return c.narrowed == 0 })
	if len(candidates) == 0 || !s.ReadsAllUnder(s.Keyset.Pattern.Prefix()) { // such a user's plan goes by no estimate
		return sample, nil
	}
	sample.Entries, err = s.estimate(candidates, shards)
	sample.Hits = make([]int, candidates[len(candidates)-1].number+1)
	for _, c := range candidates {
		sample.Hits[c.number] = c.hits
	}
	return sample, err
}

// PlanAll is one Plan for all the shards. It goes by the leaders' samples, or with nil by this member's own indexes.
func (s *Search) PlanAll(leaders Sampler) (_ *Plan, err error) {
	p := s.planByKey(store.AllShards)
	if leaders != nil && p.Method != Lookup && p.Shards != 0 {
		defer func() { s.samples = nil }()
		if s.samples, err = leaders(p.Shards); err != nil {
			return nil, err
		}
	}
	return s.planByIndex(p)
}

// addUp is estimate, from samples.
func addUp(samples []Sample, candidates []candidate) (entries int) {
	for _, sample := range samples {
		entries += sample.Entries
		for i, c := range candidates {
			if c.number < len(sample.Hits) {
				candidates[i].hits += sample.Hits[c.number]
			}
		}
	}
	return entries
}

func (s *Search) isReady(x *index) bool {
	if len(s.samples) == 0 {
		return x.ready()
	}
	return !slices.ContainsFunc(s.samples, func(sample Sample) bool { return slices.Contains(sample.Building, string(x.name)) })
}

// readyIndex returns that of the reading with an ID, or nil.
func (s *Search) readyIndex(id []byte) *index {
	for _, x := range s.Keyset.indexes {
		if x.reading != nil && bytes.Equal(x.attributes[0], id) && s.isReady(x) {
			return x
		}
	}
	return nil
}
