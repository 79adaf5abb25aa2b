package json

import (
	"slices"

	"gridis/command"
	"gridis/query/jsonpath"
	"gridis/resp"
	"gridis/store"
	"gridis/store/json"
)

// The errors that several commands share. Libraries match on Redis's words, even where those have no code.
const (
	errWrongType resp.Error = "Existing key has wrong Redis type"
	errNoKey     resp.Error = "ERR could not perform this operation on a key that doesn't exist"
	errNoPath    resp.Error = "ERR Path does not exist"
	errNoArray              = errNoPath + " or not an array"
	errNoObject             = errNoPath + " or not an object"
	errExpected  resp.Error = "WRONGTYPE wrong type of path value - expected "
)

// A target is a document, and the path in it that a command works on.
type target struct {
	json.Document
	call *command.Call
	path jsonpath.Path
}

// open takes the key from args, and then the path if there is one.
func open(c *command.Call, args [][]byte) (t target, err error) {
	t.call, t.path = c, jsonpath.Path{Legacy: true}
	t.Document, err = json.Open(c.Tx, args[0])
	if err != nil {
		return t, errWrongType
	}
	if len(args) > 1 {
		t.path, err = jsonpath.Parse(args[1])
	}
	return t, err
}

// openExisting is open for a command that needs a document.
func openExisting(c *command.Call, args [][]byte) (target, error) {
	t, err := open(c, args)
	if err == nil && !t.Exists() {
		err = errNoKey
	}
	return t, err
}

func (t *target) search() jsonpath.Search { return jsonpath.NewSearch(&t.Document, t.call) }

// values lists what the path leads to, or for a dotted path the first of that.
func (t *target) values() ([]json.Value, error) {
	s := t.search()
	return valuesAt(t.Tx(), &s, t.path)
}

func valuesAt(tx *store.Tx, s *jsonpath.Search, path jsonpath.Path) (values []json.Value, err error) {
	err = s.Run(path, func(v json.Value) bool {
		values = store.Append(tx, values, v)
		return !path.Legacy
	})
	return values, err
}

// A match is a value that is to be changed. A change spoils every Value of its document, so it is known by its address.
type match struct {
	at   json.Address
	kind json.Kind
}

// matches lists what a path leads to, as far as that passes a test.
func (t *target) matches(path jsonpath.Path, test func(json.Value) bool) (found []match, err error) {
	const wordBytes = 8
	s := t.search()
	err = s.Run(path, func(v json.Value) bool {
		if test(v) {
			t.Tx().Borrow(wordBytes * len(s.Address()))
			found = store.Append(t.Tx(), found, match{slices.Clone(s.Address()), v.Kind()})
		}
		return true
	})
	return found, err
}

func always(json.Value) bool { return true }

// outermost puts matches in the order of the document, and drops each that repeats another or is inside one.
func (t *target) outermost(found []match) []match {
	slices.SortFunc(found, t.compare)
	kept := found[:min(len(found), 1)]
	for _, m := range found[len(kept):] {
		if outer := kept[len(kept)-1].at; len(m.at) < len(outer) || !slices.Equal(m.at[:len(outer)], outer) {
			kept = append(kept, m)
		}
	}
	return kept
}

func (t *target) compare(a, b match) int {
	t.Tx().Work(1)
	return slices.Compare(a.at, b.at)
}

// each changes some matches, all or none. It goes from the end of the document to its start, and so from a value
// to the containers around it, since a change moves nothing that comes earlier.
func (t *target) each(found []match, change func(i int) error) error {
	if len(found) == 1 {
		return change(0)
	}
	order := store.Grow[int](t.Tx(), nil, len(found))
	for i := range found {
		order = append(order, i)
	}
	slices.SortFunc(order, func(i, j int) int {
		if later := t.compare(found[j], found[i]); later != 0 {
			return later
		}
		return i - j
	})
	// The savepoint also lets several changes be stopped for want of memory.
	return t.Tx().Try(func() error {
		for _, i := range order {
			if err := change(i); err != nil {
				return err
			}
		}
		return nil
	})
}

// An edit changes the value at an address, and returns what to answer about it, which must not point into the store.
type edit func(at json.Address, old json.Value) (json.Value, error)

// update edits each value at the path whose kind suits. It returns a result for every value, which for the
// others is Missing. For a dotted path there is only the last result, or else the error none.
func (t *target) update(suits func(json.Kind) bool, none error, change edit) ([]json.Value, error) {
	found, err := t.matches(t.path, func(v json.Value) bool { return !t.path.Legacy || suits(v.Kind()) })
	switch {
	case err != nil:
		return nil, err
	case t.path.Legacy && len(found) == 0:
		return nil, none
	}
	results := store.Grow[json.Value](t.Tx(), nil, len(found))[:len(found)]
	err = t.each(found, func(i int) (err error) {
		if m := found[i]; suits(m.kind) {
			results[i], err = change(m.at, t.Root().At(m.at))
		}
		return err
	})
	if t.path.Legacy {
		results = results[len(results)-1:]
	}
	return results, err
}

func only(wanted json.Kind) func(json.Kind) bool {
	return func(k json.Kind) bool { return k == wanted }
}

// resize is update for a command that answers with lengths.
func (t *target) resize(kind json.Kind, none error, change func(at json.Address, old json.Value) (length int, err error)) error {
	lengths, err := t.update(only(kind), none, func(at json.Address, old json.Value) (json.Value, error) {
		length, err := change(at, old)
		return json.NewInt(int64(length)), err
	})
	if err != nil {
		return err
	}
	return t.reply(lengths, writeExpanded)
}

// reply writes a list of values, or for a dotted path the one value. Those that are Missing are nulls.
func (t *target) reply(values []json.Value, write func(*command.Call, json.Value) error) error {
	if !t.path.Legacy {
		t.call.Reply.Array(len(values))
	} else if len(values) == 0 {
		return errNoPath
	}
	for _, v := range values {
		if v.Kind() == json.Missing {
			t.call.Reply.Null()
		} else if err := write(t.call, v); err != nil {
			return err
		}
	}
	return nil
}
