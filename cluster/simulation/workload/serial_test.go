package workload

import (
	"strings"
	"testing"
)

// logsOf reads "x=1,2 y=" as two logs.
func logsOf(text string) map[string][]string {
	logs := map[string][]string{}
	for log := range strings.FieldsSeq(text) {
		key, ids, _ := strings.Cut(log, "=")
		logs[key] = strings.Fields(strings.ReplaceAll(ids, ",", " "))
	}
	return logs
}

func TestTheCheckOfSerializabilityFindsEachAnomaly(t *testing.T) {
	// Unless a case says otherwise, its transactions overlap in time and were acknowledged.
	tx := func(id, saw, appended string) *transaction {
		return &transaction{id: id, saw: logsOf(saw), appended: strings.Fields(appended), call: 1, returned: 9}
	}
	during := func(call, returned int64, t *transaction) *transaction {
		t.call, t.returned = call, returned
		return t
	}
	with := func(outcome Outcome, t *transaction) *transaction {
		t.outcome = outcome
		return t
	}
	first, second := tx("1", "", "x"), tx("2", "", "y")
	second.after = first
	type history = []*transaction
	for name, test := range map[string]struct {
		history     history
		final, want string
	}{
		"a serial history":        {history{tx("1", "x=", "x y"), tx("2", "y=1", "x"), tx("3", "x=1 y=1", "")}, "x=1,2 y=1", ""},
		"doubts, either way":      {history{with(Unknown, tx("1", "", "x y")), with(Unknown, tx("2", "", "x y"))}, "x=2 y=2", ""},
		"a doubt that lands late": {history{during(1, 2, with(Unknown, tx("1", "", "x"))), during(3, 4, tx("2", "x=", ""))}, "x=1", ""},
		"a lost write":            {history{tx("1", "", "x")}, "x=", "is in []"},
		"half a transaction":      {history{with(Unknown, tx("1", "", "x y"))}, "x=1 y=", "is in [x]"},
		"a write applied twice":   {history{tx("1", "", "x")}, "x=1,1", "is in [x x]"},
		"a refused write":         {history{with(NotRun, tx("1", "", "x"))}, "x=1", "not run"},
		"a write from nowhere":    {nil, "x=1", "nobody"},
		"a dirty read":            {history{with(Unknown, tx("1", "", "x")), tx("2", "x=1", "")}, "x=", "ends as"},
		"crossed writes":          {history{tx("1", "", "x y"), tx("2", "", "x y")}, "x=1,2 y=2,1", "cycle"},
		"a torn read":             {history{tx("1", "", "x y"), tx("2", "x=1 y=", "")}, "x=1 y=1", "cycle"},
		"a lost update":           {history{tx("1", "x=", "x"), tx("2", "x=", "x")}, "x=1,2", "cycle"},
		"write skew":              {history{tx("1", "x=", "y"), tx("2", "y=", "x")}, "x=2 y=1", "cycle"},
		"a long fork":             {history{tx("1", "", "x"), tx("2", "", "y"), tx("3", "x=1 y=", ""), tx("4", "x= y=2", "")}, "x=1 y=2", "cycle"},
		"a stale read":            {history{during(1, 2, tx("1", "", "x")), during(1, 3, tx("2", "", "y")), during(4, 5, tx("3", "x=", ""))}, "x=1 y=2", "ended before"},
		"a reordered pipeline":    {history{first, second, tx("3", "x= y=2", "")}, "x=1 y=2", "sent before"},
	} {
		err := checkSerial(test.history, logsOf(test.final))
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}
