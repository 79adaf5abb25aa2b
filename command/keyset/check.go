package keyset

import (
	"cmp"

	"gridis/command"
	"gridis/query"
	"gridis/query/pattern"
)

// CheckArguments finds the faults in a KEYSET command that no data could put right. It runs nothing, and passes other commands.
func CheckArguments(c *command.Call) (err error) {
	access := command.Reads
	switch c.Spec.Name {
	case "KEYSET.ADD":
		return checkAddition(c)
	case "KEYSET.QBE":
		_, _, err = readFind(c, new(query.Shape))
	case "KEYSET.AGGREGATE":
		_, err = readAggregate(readOptions(c, 2))
	case "KEYSET.EXPLAIN":
		err = readExplain(c, new(query.Shape))
	case "KEYSET.TAKE":
		access = command.Takes
		_, _, err = readTake(c, new(query.Shape))
	case "KEYSET.DEL":
		access = command.Takes
	case "KEYSET.COUNT":
	default:
		return nil
	}
	return cmp.Or(CheckQuery(c, c.Args[0], c.Args[1], access), err)
}

// CheckQuery is the checks of NewQuery, except that a keyset need not exist yet.
func CheckQuery(c *command.Call, keyset, text []byte, access command.Access) error {
	_, badPattern := patternIfKnown(c, keyset)
	_, badExample := parseExample(c, text, access)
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
	p, err := patternIfKnown(c, c.Args[0])
	if err != nil {
		return err
	}
	o, _ := readAddOptions(c)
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
