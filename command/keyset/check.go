package keyset

import (
	"cmp"
	"errors"

	"gridis/command"
	"gridis/query"
	"gridis/query/example"
	"gridis/query/pattern"
)

// These are the Check of each command that has an example or objects.

func checkFind(c *command.Call) error {
	_, err := readFind(c)
	return cmp.Or(checkCount(c), err)
}

func checkCount(c *command.Call) error { return CheckQuery(c, c.Args[0], c.Args[1], command.Reads) }

func checkAggregate(c *command.Call) error {
	_, err := readAggregate(readOptions(c, 2))
	return cmp.Or(checkCount(c), err)
}

func checkExplain(c *command.Call) error {
	return cmp.Or(checkCount(c), readExplain(c, new(query.Shape)))
}

func checkTake(c *command.Call) error {
	_, err := readTake(c, readOptions(c, 2), new(query.Shape))
	return cmp.Or(checkDelete(c), err)
}

func checkClaim(c *command.Call) error {
	_, _, err := readClaim(c)
	return cmp.Or(checkDelete(c), err)
}

func checkPut(c *command.Call) error {
	o, r := readPut(c)
	if o.Err() != nil || r.If == nil {
		return cmp.Or(o.Err(), checkObjects(c, o))
	}
	return cmp.Or(CheckQuery(c, c.Args[0], r.If, command.Overwrites), checkObjects(c, o))
}

func checkDelete(c *command.Call) error { return CheckQuery(c, c.Args[0], c.Args[1], command.Takes) }

// CheckQuery is the checks of NewQuery, except that a keyset need not exist yet.
func CheckQuery(c *command.Call, keyset, text []byte, access command.Access) error {
	p, badPattern := patternIfKnown(c, keyset)
	_, badExample := parseExample(c, c.Tenant.Keysets.SchemaOf(string(keyset)), text, access)
	if p == nil && errors.Is(badExample, example.ErrNoField) {
		badExample = nil
	}
	return cmp.Or(badPattern, badExample)
}

// patternIfKnown gives nil for the name of a keyset that does not exist.
func patternIfKnown(c *command.Call, keyset []byte) (*pattern.Pattern, error) {
	switch k, err := c.Tenant.Keysets.Resolve(keyset); {
	case err == nil:
		return k.Pattern, nil
	case pattern.Is(keyset):
		return nil, err
	}
	return nil, nil
}

func checkAddition(c *command.Call) error {
	o, _ := readAddOptions(c)
	return checkObjects(c, o)
}

func checkObjects(c *command.Call, o *options) error {
	p, err := patternIfKnown(c, c.Args[0])
	if err != nil {
		return err
	}
	switch {
	case o.Err() != nil:
		return o.Err()
	case p != nil:
		_, err = readEntries(c, p, o)
		return err
	}
	for _, text := range o.Rest() {
		if _, _, err := readObject(new(pattern.Pattern), text); err != nil {
			return err
		}
	}
	return nil
}
