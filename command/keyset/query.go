package keyset

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"gridis/command"
	"gridis/query"
	"gridis/query/example"
	"gridis/store"
)

// Query is a search in the form in which it goes to a command.Part.
type Query struct {
	Keyset, Example []byte
	Access          command.Access
	Shape           *query.Shape
	// References has, for each $has that has been evaluated so far, the texts that it found.
	References [][]string

	search *query.Search // nil in a copy that has come from another member
}

// NewQuery starts a search, with any $has evaluated, for a command of ScopeShards.
// It leaves out the keys to which the user lacks access, and if that is more than
// reading, it holds the example to the rules for writing.
func NewQuery(c *command.Call, keyset, text []byte, access command.Access) (*Query, error) {
	q := &Query{Keyset: keyset, Example: text, Access: access}
	s, err := q.open(c, func(inner *query.Search, name []byte) (query.Texts, error) {
		if !c.Coordinates() {
			return inner.Texts(name, store.AllShards)
		}
		parts, err := findReferences.Gather(c, q, store.AllShards)
		q.References = append(q.References, slices.Concat(parts...))
		return setOf(q.References[len(q.References)-1]), err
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
	e, err := parseExample(c, q.Example, q.Access)
	if err != nil {
		return nil, err
	}
	s := &query.Search{
		Tx: c.Tx, Caller: c, MaxResults: c.Instance.Settings().QueryResults, Keyset: k, Example: e,
		Visible:       func(key []byte) bool { return c.MayAccess(key, q.Access) },
		ReadsAllUnder: func(prefix string) bool { return c.MayAccessKeysUnder(prefix, command.Reads) },
	}
	if q.Shape != nil {
		s.Shape = *q.Shape
	}
	known := q.References
	return s, s.ResolveHas(&c.Tenant.Keysets, func(key []byte) bool { return c.MayAccess(key, command.Reads) },
		func(inner *query.Search, name []byte) (texts query.Texts, err error) {
			if len(known) == 0 {
				return evaluate(inner, name)
			}
			texts, known = setOf(known[0]), known[1:]
			return texts, nil
		})
}

func parseExample(c *command.Call, text []byte, access command.Access) (*example.Example, error) {
	settings := c.Instance.Settings()
	const parsedBytesPerByte = 32
	c.Tx.Borrow(parsedBytesPerByte * min(len(text), settings.ExampleBytes))
	return example.Parse(text, example.Rules{MaxBytes: settings.ExampleBytes, MaxDepth: settings.ExampleDepth, ForWriting: access != command.Reads})
}

func setOf(texts []string) query.Texts {
	set := make(query.Texts, len(texts))
	for _, text := range texts {
		set[text] = struct{}{}
	}
	return set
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

// replySum replies with the total of a part that counts.
func replySum(c *command.Call, part *command.Part[*Query, int], access command.Access) error {
	q, err := NewQuery(c, c.Args[0], c.Args[1], access)
	if err != nil {
		return err
	}
	counts, err := part.Gather(c, q, store.AllShards)
	total := 0
	for _, n := range counts {
		total += n
	}
	c.Reply.Int(total)
	return err
}
