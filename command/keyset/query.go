package keyset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gridis/command"
	"gridis/query"
	"gridis/query/example"
	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/store"
)

// Query is a search in the form in which it goes to a command.Part.
type Query struct {
	Keyset, Example []byte
	Access          command.Access
	Shape           *query.Shape
	// References has, for each $has and $parent that has been evaluated so far, the texts that it found.
	References [][]string

	// Among, if not nil, takes the place of Example: the attribute that is the Shape's Link must have one of these texts.
	Among [][]byte
	// Except names keysets whose keys are left out.
	Except [][]byte
	// Corpus is gathered only if scores are wanted.
	Corpus example.Statistics

	search *query.Search // nil in a copy that has come from another member
}

// NewQuery starts a search, with any $has evaluated, for a command of ScopeShards.
// It leaves out the keys to which the user lacks access, and if that is more than
// reading, it holds the example to the rules for writing.
func NewQuery(c *command.Call, keyset, text []byte, access command.Access) (*Query, error) {
	return (&Query{Keyset: keyset, Example: text, Access: access}).begin(c)
}

// maxKeysets is how many one query may cover.
const maxKeysets = 64

// newQueries is NewQuery for a read, whose first argument may name several keysets with commas between.
// An entry that is in more than one counts as the first's.
func newQueries(c *command.Call) (queries []*Query, err error) {
	names := c.Args[:1]
	if !pattern.Is(c.Args[0]) {
		names = bytes.SplitN(c.Args[0], []byte(","), maxKeysets+1)
	}
	if len(names) > maxKeysets {
		return nil, fmt.Errorf("a query can cover %d keysets", maxKeysets)
	}
	for i, name := range names {
		q, err := (&Query{Keyset: name, Example: c.Args[1], Access: command.Reads, Except: names[:i]}).begin(c)
		if err != nil {
			return nil, err
		}
		queries = append(queries, q)
	}
	return queries, nil
}

func (q *Query) begin(c *command.Call) (*Query, error) {
	s, err := q.open(c, func(inner *query.Search, name []byte) (query.Texts, error) {
		if !c.Coordinates() {
			return inner.Texts(name, store.AllShards)
		}
		parts, err := findReferences.Gather(c, q, store.AllShards)
		q.References = append(q.References, slices.Concat(parts...))
		return query.TextsOf(q.References[len(q.References)-1]), err
	})
	if err != nil {
		return nil, err
	}
	q.search, q.Shape = s, &s.Shape
	return q, nil
}

var errEvaluated = errors.New("the clause has been evaluated")

// findReferences evaluates the first $has that is not yet in References.
var findReferences = command.NewPart("keyset.references", QueryFormat, textsFormat, func(c *command.Call, q *Query, shards store.Shards) (found []string, err error) {
	_, err = q.open(c, func(inner *query.Search, name []byte) (query.Texts, error) {
		texts, err := inner.Texts(name, shards)
		found = slices.Collect(maps.Keys(texts))
		return nil, cmp.Or(err, errEvaluated)
	})
	if err == errEvaluated {
		err = nil
	}
	return found, err
})

// Search returns the query's search. On another member than the one that made the query, it builds that anew.
func (q *Query) Search(c *command.Call) (*query.Search, error) {
	if q.search != nil {
		return q.search, nil
	}
	return q.open(c, nil)
}

// open builds the search. Each $has takes its texts from References, or if they are not there yet, from evaluate.
func (q *Query) open(c *command.Call, evaluate func(*query.Search, []byte) (query.Texts, error)) (*query.Search, error) {
	k, err := c.Tenant.Keysets.Resolve(q.Keyset)
	if err != nil {
		return nil, err
	}
	e, err := q.example(c, k.Schema)
	if err != nil {
		return nil, err
	}
	var others []*query.Keyset
	for _, name := range q.Except {
		other, err := c.Tenant.Keysets.Named(string(name))
		if err != nil {
			return nil, err
		}
		others = append(others, other)
	}
	s := c.NewSearch(k, e, q.Access)
	if permitted := s.Visible; others != nil {
		s.Visible = func(key []byte) bool {
			return permitted(key) && !slices.ContainsFunc(others, func(k *query.Keyset) bool { return k.Pattern.Includes(key) })
		}
	}
	s.Corpus = q.Corpus
	if q.Shape != nil {
		s.Shape = *q.Shape
	}
	known := q.References
	return s, s.ResolveHas(&c.Tenant.Keysets, func(key []byte) bool { return c.MayAccess(key, command.Reads) },
		func(inner *query.Search, name []byte) (texts query.Texts, err error) {
			if len(known) == 0 {
				return evaluate(inner, name)
			}
			texts, known = query.TextsOf(known[0]), known[1:]
			return texts, nil
		})
}

func (q *Query) example(c *command.Call, s *schema.Schema) (*example.Example, error) {
	if q.Among != nil {
		return example.Among(q.Shape.Link, query.TextsOf(q.Among)), nil
	}
	return parseExample(c, s, q.Example, q.Access)
}

func parseExample(c *command.Call, s *schema.Schema, text []byte, access command.Access) (*example.Example, error) {
	rules := c.ExampleRules(text, s)
	rules.ForWriting = access != command.Reads
	return example.Parse(text, rules)
}

var gatherCorpus = command.NewPart("keyset.statistics", QueryFormat, command.StatisticsFormat, searching((*query.Search).Statistics))

// prepareScores comes before a search whose Shape may want them.
func (q *Query) prepareScores(c *command.Call) error {
	if !q.search.WantsScores() || q.Corpus.Holders != nil {
		return nil
	}
	parts, err := gatherCorpus.Gather(c, q, store.AllShards)
	if err == nil {
		q.Corpus = example.Sum(parts)
		q.search.Corpus = q.Corpus
	}
	return err
}

// searching turns a method of query.Search into the function of a Part.
func searching[Out any](method func(*query.Search, store.Shards) (Out, error)) func(*command.Call, *Query, store.Shards) (Out, error) {
	return func(c *command.Call, q *Query, shards store.Shards) (out Out, err error) {
		s, err := q.Search(c)
		if err != nil {
			return out, err
		}
		return method(s, shards)
	}
}

// sum is the total of a part that counts.
func sum(c *command.Call, q *Query, part *command.Part[*Query, int]) (total int, err error) {
	counts, err := part.Gather(c, q, store.AllShards)
	for _, n := range counts {
		total += n
	}
	return total, err
}
