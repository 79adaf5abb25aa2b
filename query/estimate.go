package query

import (
	"math/bits"

	"gridis/query/value"
	"gridis/store"
)

// estimate sets the candidates' hits, and returns about how many entries there
// are. Keys are spread evenly, so it looks at only as many shards as make a fair sample.
func (s *Search) estimate(candidates []candidate, shards store.Shards) (entries int, err error) {
	const fairSample = 2000
	if len(s.samples) > 0 {
		return addUp(s.samples, candidates), nil
	}
	sampled := 0
	for shard := range shards.All() {
		err := s.locked(1<<shard, func() error {
			if part, written := s.Tx.DBSlice(s.Tx.DB(), shard); written {
				observerOf(s.Tx).updateIndexes()
				entries += countHits(candidates, shelvesOf(part))
			}
			return nil
		})
		sampled++
		if err != nil {
			return 0, err
		} else if entries >= fairSample {
			break
		}
	}
	scale := func(n int) int { return n * bits.OnesCount32(uint32(shards)) / max(sampled, 1) }
	for i := range candidates {
		candidates[i].hits = scale(candidates[i].hits)
	}
	return scale(entries), nil
}

// countHits counts ever further until some candidate ends, so a broad one costs little more than the narrowest.
func countHits(candidates []candidate, all shelves) (entries int) {
	hits := make([]int, len(candidates))
	for limit, ended := 1024, false; !ended; limit *= 16 {
		for i, c := range candidates {
			if sh := all[c.index]; sh != nil {
				hits[i], entries = sh.estimate(c.spans, limit), max(entries, sh.Len())
			}
			ended = ended || hits[i] <= limit
		}
	}
	for i := range candidates {
		candidates[i].hits += hits[i]
	}
	return entries
}

func (sh *shelf) estimate(spans value.Spans, limit int) (hits int) {
	const spansSampled = 32
	stride := len(spans)/spansSampled + 1
	for i := 0; i < len(spans) && hits <= limit; i += stride {
		hits += stride * sh.Estimate(spans[i], limit)
	}
	return hits
}
