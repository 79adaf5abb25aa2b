package keyset_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gridis/command"
	"gridis/command/commandtest"
	"gridis/command/keyset"
	"gridis/engine"
	"gridis/query"
	"gridis/query/aggregate"
	"gridis/store"
	"gridis/store/hash"
	"gridis/store/pack"
)

// withSearch runs test inside a command, on a server that fill has given 5,000 entries. The keyset ns has an index on rare.
func withSearch(t *testing.T, example string, test func(c *command.Call, s *query.Search, other client) error) {
	for _, name := range []string{"ns", "n:<id>"} {
		var other client
		server := commandtest.StartWith(t, engine.Options{Table: tableWith(command.Spec{Name: "TEST", Scope: command.ScopeShards,
			Run: func(c *command.Call) error {
				s, err := newSearch(c, []byte(name), []byte(example), command.Reads)
				c.Reply.OK()
				if err != nil {
					return err
				}
				return test(c, s, other)
			},
		})})
		other = connect(t, server)
		other.do("KEYSET.CREATE", "ns", "n:<id>", "INDEX", "rare")
		fill(other, 5000)
		connect(t, server).Expect("TEST", "+OK")
	}
}

func keysOf(rows []query.Row) (keys []string) {
	for _, row := range rows {
		keys = append(keys, string(row.Key))
	}
	return keys
}

func TestResultsOfSeparateShardsMerge(t *testing.T) {
	const here, there = store.Shards(0x0f0f3333), ^store.Shards(0x0f0f3333)
	withSearch(t, `{"rare":{"$lt":100}}`, func(_ *command.Call, s *query.Search, _ client) error {
		s.Limit = 30
		var paged []string
		for cursor, _ := s.Begin(query.Cursor{}, nil); !cursor.Ended(); {
			shards := here
			if there.Covers(1 << cursor.Shard) {
				shards = there
			}
			rows, next, err := s.Page(cursor, shards)
			if err != nil || slices.ContainsFunc(rows, func(r query.Row) bool { return !shards.Covers(store.ShardOf(r.Key)) }) {
				return fmt.Errorf("a page of %x has %q: %w", shards, keysOf(rows), err)
			}
			paged, cursor = append(paged, keysOf(rows)...), next
		}
		if len(paged) != 500 || len(slices.Compact(sorted(paged))) != 500 {
			return fmt.Errorf("the pages have %d keys", len(paged))
		}

		s.Order = []query.SortKey{{Attribute: []byte("rare"), Descending: true}}
		whole, _ := s.Find(store.AllShards)
		a, _ := s.Find(here)
		b, _ := s.Find(there)
		if merged, err := s.Merge(a, b); len(whole) != 30 || !slices.Equal(keysOf(merged), keysOf(whole)) {
			return fmt.Errorf("merged %q, want %q: %w", keysOf(merged), keysOf(whole), err)
		}

		request := aggregate.Request{GroupBy: [][]byte{[]byte("common")}, Limit: 1000}
		for _, f := range []aggregate.Function{aggregate.Average, aggregate.Max, aggregate.Distinct} {
			request.Columns = append(request.Columns, aggregate.Column{Function: f, Attribute: []byte("rare")})
		}
		table, _ := s.Aggregate(request, here)
		rest, _ := s.Aggregate(request, there)
		table.Merge(rest)
		odd := table.Groups()[1]
		if got := fmt.Sprintf("%d %s %s %d", odd.Entries, odd.Cells[0].Average(), odd.Cells[1].Extreme, len(odd.Cells[2].Distinct())); got != "250 50 99 50" {
			return fmt.Errorf("the odd entries sum up as %s", got)
		}
		return nil
	})
}

func TestEachKeyComesOnceThoughItMovesAlongTheIndex(t *testing.T) {
	withSearch(t, `{"rare":{"$gte":0}}`, func(c *command.Call, s *query.Search, other client) error {
		visits := map[string]int{}
		err := s.EachKey(store.AllShards, func(key []byte) error {
			visits[string(key)]++
			if len(visits) == 2500 {
				other.Do("KEYSET.ALTER", "ns", "DROPINDEX", "rare")
			}
			return c.Locked(store.ShardOf(key), func() error {
				h, err := hash.Open(c.Tx, key)
				h.Put(pack.Pair{Field: []byte("rare"), Value: []byte("5000")})
				if visits[string(key)] > 1 {
					return fmt.Errorf("%s came twice", key)
				}
				return err
			})
		})
		if err == nil && len(visits) != 5000 {
			return fmt.Errorf("%d keys came", len(visits))
		}
		return err
	})
}

// meddler acts between the transactions of a search.
type meddler struct {
	query.Caller
	steps   int
	between func(steps int) (gone bool)
}

func (m *meddler) Abandoned() bool {
	m.steps++
	return m.between(m.steps)
}

func TestASearchOutlivesItsIndex(t *testing.T) {
	withSearch(t, `{"rare":{"$gte":0}}`, func(c *command.Call, s *query.Search, other client) error {
		s.Caller = &meddler{Caller: c, between: func(steps int) bool {
			if steps == 10 {
				other.Do("KEYSET.DROP", "ns")
			}
			return false
		}}
		if n, err := s.Count(store.AllShards); n != 5000 {
			return fmt.Errorf("counted %d: %w", n, err)
		}
		return nil
	})
}

func TestACostlySearchTakesShortStepsAndStopsWhenItsClientGoes(t *testing.T) {
	costly := `{"$or":[` + strings.Repeat(`{"rare":-1},`, 20_000) + `{"common":{"$gte":0}}]}`
	withSearch(t, costly, func(c *command.Call, s *query.Search, _ client) error {
		tested := 0
		s.Caller = &meddler{Caller: c, between: func(steps int) bool { return steps > 20 }}
		s.Visible = func([]byte) bool { tested++; return true }
		if _, err := s.Count(store.AllShards); !errors.Is(err, query.ErrAbandoned) || tested > 50 {
			return fmt.Errorf("20 steps tested %d entries: %w", tested, err)
		}
		return nil
	})
}

func TestHiddenKeysAreAsIfMissing(t *testing.T) {
	withSearch(t, `{"rare":7}`, func(_ *command.Call, s *query.Search, other client) error {
		s.Visible = func(key []byte) bool { return string(key) != "n:1007" }
		if n, err := s.Delete(store.AllShards); n != 4 || other.Do("EXISTS", "n:1007").N != 1 {
			return fmt.Errorf("deleted %d: %w", n, err)
		}
		return nil
	})
}

func newSearch(c *command.Call, name, example []byte, access command.Access) (*query.Search, error) {
	q, err := keyset.NewQuery(c, name, example, access)
	if err != nil {
		return nil, err
	}
	return q.Search(c)
}
