package query

import (
	"errors"

	"gridis/query/aggregate"
	"gridis/query/attribute"
	"gridis/query/example"
	"gridis/store"
)

// Errors of a search.
var (
	ErrAbandoned = errors.New("the query was stopped because its client has gone")
	ErrIndexGone = errors.New("the index that this cursor uses has gone; start again from cursor 0")
)

// Caller is the command that a search runs for.
type Caller interface {
	// Locked runs work as a transaction of the search's Tx.
	Locked(shards store.Shards, work func() error) error
	Abandoned() bool
}

// Search is one query, for one goroutine at a time.
//
// Whatever runs it takes the shards to run over, and gives a result that can be
// merged with those of other shards. It holds one lock at a time, briefly, so it
// is no snapshot: but it meets exactly once each entry that does not change.
type Search struct {
	Tx       *store.Tx
	Caller   Caller
	Registry *Registry
	// Visible says which keys exist as far as the caller is concerned.
	Visible func(key []byte) bool
	// ReadsAllUnder says whether the caller may read every key that starts with prefix.
	ReadsAllUnder func(prefix string) bool
	MaxResults    int

	Keyset  *Keyset
	Example *example.Example
	Shape
	// Corpus is the Statistics of all the shards, if scores are wanted.
	Corpus example.Statistics
	Scorer example.Scorer
	// Describe, if not nil, gives each Row its Description.
	Describe func(*attribute.View) []byte

	firstShard int // of Find
	// samples, if there are any, are what a plan goes by, instead of this member's own indexes.
	samples []Sample
	// repeatable rules out a plan that may miss a match, or that has to remember those that it has met.
	repeatable bool
	// counts has Find meet every match, and met is how many it has.
	counts bool
	met    int
	view   attribute.View
	ranks  attribute.Ranks
}

// Shape is which of the matches are wanted, in what order, and with what.
type Shape struct {
	// Order is empty for any. Ties go by key, in the direction of the first.
	Order []SortKey
	// Limit is the most rows wanted, or 0 for all.
	Limit int
	// Rows carry all their attributes, or those that Return names, or none.
	WithValues bool
	Return     [][]byte
	// Link, if not nil, is an attribute whose values the rows carry, along with their Lifetime.
	Link []byte
	// Unclaimed leaves out the entries that a claim hides. With ClaimMillis, taking an entry claims it instead of deleting it.
	Unclaimed   bool
	ClaimMillis int64
}

// Matches tests an entry, whose shard is locked.
func (s *Search) Matches(e *store.Entry) bool { return s.Keyset.Show(&s.view, e) && s.wants(e) }

// wants tests a member that the view shows.
func (s *Search) wants(e *store.Entry) bool {
	return s.Example.Matches(&s.view) && s.Visible(e.Key()) && (!s.Unclaimed || !s.Registry.Hides(e.Tx(), e.DB(), e.Key()))
}

// locked takes no lock that is held already.
func (s *Search) locked(shards store.Shards, work func() error) error {
	if s.Tx.Locked().Covers(shards) {
		return work()
	}
	return s.Caller.Locked(shards, work)
}

// planned runs a search from the start again if its index is dropped under it.
func planned[Result any](s *Search, shards store.Shards, run func(*Plan) (Result, error)) (result Result, err error) {
	for err = ErrIndexGone; errors.Is(err, ErrIndexGone); {
		var p *Plan
		if p, err = s.Plan(shards); err == nil {
			result, err = run(p)
		}
	}
	return result, err
}

// each visits the matches, and between steps asks check whether to go on.
func (s *Search) each(p *Plan, visit func(), check func() error) error {
	return s.newWalk(p, visit).finish(check)
}

func (w *walk) finish(check func() error) error {
	for shard := range w.plan.Shards.All() {
		for w.start(shard); !w.done; {
			if err := w.step(); err != nil {
				return err
			}
			if err := check(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Count counts the matches. Counts merge by adding.
func (s *Search) Count(shards store.Shards) (int, error) {
	shape := s.Shape
	s.Order, s.Limit = nil, 0
	defer func() { s.Shape = shape }()
	return planned(s, shards, func(p *Plan) (n int, err error) {
		w := s.newWalk(p, func() { n++ })
		w.visitItem = func(_, _ []byte) { n++ }
		err = w.finish(func() error { return nil })
		return n, err
	})
}

// Aggregate sums up the matches.
func (s *Search) Aggregate(r aggregate.Request, shards store.Shards) (*aggregate.Table, error) {
	return planned(s, shards, func(p *Plan) (*aggregate.Table, error) {
		table := aggregate.NewTable(r)
		table.Borrow = s.Tx.Borrow
		return table, s.each(p, func() { table.Add(&s.view) }, table.Err)
	})
}
