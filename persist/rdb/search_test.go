package rdb

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"gridis/persist/rdb/rdbtest"
	"gridis/store"
)

// readIndexes describes those of a file that has nothing else.
func readIndexes(version uint64, saved string) (described string) {
	s := store.New(store.Options{})
	defer s.Close()
	im := Importer{Store: s, Warn: func(warning string) { described = warning }}
	if err := im.ReadAll(strings.NewReader(rdbtest.File(rdbtest.ModuleData(searchModule, version, saved)))); err != nil {
		return err.Error()
	}
	for _, x := range im.Indexes {
		described += fmt.Sprintf("%s %s; %s %v", x.Name, bytes.Join(x.Words, []byte(" ")), x.Aliases, x.Lacks)
	}
	return described
}

func TestSearchIndexesBecomeTheWordsThatMakeThem(t *testing.T) {
	const rule, ruleWords = " 'HASH 1 ' 0 0 0 0 1.0 0 ", "x ON HASH SCORE 1 LANGUAGE english SCHEMA "
	for _, c := range []struct {
		version     uint64
		saved, want string
	}{
		{17, "1 'x 0 2  'n 2 1 0  'g 4 4 0" + rule + "0 0", ruleWords + "n NUMERIC SORTABLE g GEO NOINDEX; [] <nil>"},
		{26, "1 'x 8 2  't 1 '$.t 1 258 0 0 2.5  'k 1 '$.k 8 512 0 3 '  'JSON 2 'a: 'b: 1 '@n>1 1 '$.l 1 '$.s 1 '$.p 0.5 9 0  1 'the  0 2 'y 'z",
			"x ON JSON PREFIX 2 a: b: FILTER @n>1 LANGUAGE_FIELD $.l SCORE_FIELD $.s PAYLOAD_FIELD $.p SCORE 0.5 LANGUAGE german STOPWORDS 1 the " +
				"SCHEMA $.t AS t TEXT WEIGHT 2.5 NOSTEM INDEXEMPTY $.k AS k TAG CASESENSITIVE INDEXMISSING; [y z] <nil>"},
		{20, "1 'x 0 1  'v 0 16 0 0 8 0 0 2 0 100 100" + rule + "0 0", "v VECTOR FLAT 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2;"},
		{23, "1 'x 0 1  'v 0 16 0 0 8 2 1 0 1 2 1 0 100 8 50 20" + rule + "0 0",
			"v VECTOR HNSW 12 TYPE FLOAT64 DIM 2 DISTANCE_METRIC IP M 8 EF_CONSTRUCTION 50 EF_RUNTIME 20;"},
		{26, "1 'x 0 1  'v 0 16 0 0 8 2 1 0 3 2 2 0 8 50 20 0.01" + rule + "0 0 0",
			"v VECTOR HNSW 14 TYPE FLOAT16 DIM 2 DISTANCE_METRIC COSINE M 8 EF_CONSTRUCTION 50 EF_RUNTIME 20 EPSILON 0.01;"},
		{26, "1 'x 0 1  'v 0 16 0 0 8 2 3 0 0 2 0 0 0 32 200 0 10 0.01" + rule + "0 0 0", "SVS-VAMANA 14 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2 GRAPH_MAX_DEGREE 32 "},
		{23, "1 'x 768 1  's 0 32 0 0 1" + rule + "1 'a 1 'g  5 0", "TEMPORARY 5 SCHEMA s GEOSHAPE; [] synonyms are not supported"},
		{27, "1 'x", "the data of module ft_index0 that is in no key is left behind"},
		{26, "1 'x 0 1  'f 0 3 0 0", "a field of a search index has an unknown type"},
		{26, "9000000000 'x 0 9000000000", "the wrong form"},
		{26, "1 'x 0 70000" + strings.Repeat(" 'n 0 2 0 0", 70000), "the definitions of its search indexes take over"},
	} {
		if got := readIndexes(c.version, c.saved); !strings.Contains(got, c.want) {
			t.Errorf("%.80s\n got: %s\nwant: %s", c.saved, got, c.want)
		}
	}
}
