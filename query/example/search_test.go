package example

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"gridis/query/attribute"
	"gridis/query/pattern"
	"gridis/query/schema"
	"gridis/query/words"
	"gridis/store"
)

func testSyntax(t testing.TB, dialect int) Syntax {
	s, err := schema.Parse(bytes.Fields([]byte("SCHEMA title TEXT body TEXT INDEXEMPTY code TEXT NOSTEM tags TAG INDEXMISSING n NUMERIC at GEO " +
		"v VECTOR FLAT 6 TYPE UINT8 DIM 2 DISTANCE_METRIC L2")))
	if err != nil {
		t.Fatal(err)
	}
	return Syntax{
		Rules: Rules{MaxBytes: 1 << 16, MaxDepth: 32, Schema: s}, Dialect: dialect, Language: words.English, Slop: -1, Fields: schema.AllFields,
		Params: map[string][]byte{"word": []byte("FOX"), "tag": []byte("a-b"), "n": []byte("7"), "v": {1, 2}},
	}
}

func showSample(v *attribute.View) {
	var fields attribute.Map
	for _, pair := range strings.Split("title=The quick brown fox;body=jumped over lazy dogs, twice;code=running;tags=Red, a-b ,dark  blue;n=+7;at=10.75,59.91;v=\x01\x04", ";") {
		name, text, _ := strings.Cut(pair, "=")
		fields = fields.Add([]byte(name), []byte(text))
	}
	v.ShowCopy(nil, pattern.OfPrefixes(nil), []byte("doc"), store.Hash, fields)
}

func TestQueriesMatchAsTheirDialectSays(t *testing.T) {
	for dialect, byOutcome := range map[int]map[bool][]string{
		2: {
			true: {
				`*`, `(*)`, `QUICK fox`, `the fox`, `jumping dog`, `cat | fox`, `cat dog | quick fox`, `-cat fox`, `fox ~cat`, `$word`, `"quick brown"`, `'lazy dogs'`,
				`qui*`, `*ick`, `*uic*`, `w'q?i*k'`, `%quack%`, `%%quark%%`, `@title:fox`, `@title|body:dog`, `@title:fox dogs`, `@title:(cat|fox)`, `@code:running`,
				`(quick fox)=>{$slop:1}`, `(fox quick)=>{$slop:1;$inorder:false}`, `fox=>{$weight:2}`, `fox,dogs`,
				`fox'dogs`, `'fox`, `dogs'`, `'lazy dogs' quick'fox`,
				`@tags:{red}`, `@tags:{ x | RED }`, `@tags:{a\-b}`, `@tags:{a-b}`, `@tags:{"a-b"}`, `@tags:{$tag}`, `@tags:{dark\ \ blue}`, `@tags:{r*}`, `@tags:{*ark*}`,
				`@n:[7 7]`, `@n:[7]`, `@n:[(6.5 +inf]`, `@n:[-inf $n]`, `@n:[-$n,8]`, `@n>=7`, `@n != 8`, `-ismissing(@tags)`,
				`@at:[10.75 59.92 2 km]`, `@v:[VECTOR_RANGE 4 $v]`, `fox=>[KNN 1 @v $v AS d]`,
			},
			false: {
				``, `the`, `cat`, `fox cat`, `-fox`, `-(fox dogs)`, `"brown quick"`, `"lazy dog"`, `@body:fox`, `@title:(fox dogs)`, `@code:run`, `@body:""`, `%quark%`,
				`(quick fox)=>{$slop:0}`, `(fox quick)=>{$slop:1;$inorder:true}`, `"fox fox"`, `fox's`, `w'fox`, `@tags:{'red}`,
				`@tags:{re}`, `@tags:{dark}`, `@n:[(7 8]`, `@n<7`, `ismissing(@tags)`, `@at:[10.75 59.92 1 km]`, `@v:[VECTOR_RANGE 3.9 $v]`,
			},
		},
		1: {
			true:  {`@title:'fox quick'`, `-cat fox`, `-fox cat`, `cat dog | quick fox`, `@tags:{red} @n:[7 7]`, `-@nothing:{x}`},
			false: {`@title:fox dogs`, `(cat) (dog) | (fox)`, `@title:cat|dogs`, `@nothing:{x}`, `@nothing:[1 2]`},
		},
	} {
		for want, queries := range byOutcome {
			for _, text := range queries {
				var v attribute.View
				showSample(&v)
				if s, err := ParseSearch([]byte(text), testSyntax(t, dialect)); err != nil || s.Matches(&v) != want {
					t.Errorf("in dialect %d, %s should give %v, and does not (%v)", dialect, text, want, err)
				}
			}
		}
	}
}

func TestFaultsInQueriesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`(fox`: "Syntax error at offset 4", `fox)`: "Syntax error at offset 3 near )", `"fox`: "Syntax error", `a | `: "Syntax error", `@tags:{}`: "Syntax error",
		`@nothing:fox`: "Unknown field at offset 0", `@n:{1}`: "Expected a TAG field", `@n:[1 x]`: "Expected a number at offset 6", `$nothing`: "No such parameter `nothing`",
		`@title:""`: "INDEXEMPTY", `ismissing(@n)`: "INDEXMISSING", `@at:[1 2 3 yards]`: "Expected m, km", `*=>[KNN 1 @v $word]`: "blob size (3)",
		`*=>[KNN 1 @v $v FAST 1]`: "Invalid option at offset 16", `fox=>{$phonetic:true}`: "PHONETIC is not supported", `fox=>{$colour:1}`: "Invalid attribute at offset 7",
		strings.Repeat("(", 33) + "fox": "more than 32 levels", strings.Repeat("-", 33) + "fox": "more than 32 levels",
		strings.Repeat("fox ", MaxTerms): "can seek 4096", `"` + strings.Repeat("fox ", MaxTerms+2) + `"`: "can seek 4096", strings.Repeat(" ", 1<<16+1): "longer than",
	} {
		if _, err := ParseSearch([]byte(text), testSyntax(t, 2)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, which should say %q", text, err, want)
		}
	}
}

func FuzzSearch(f *testing.F) {
	for _, text := range []string{
		`(@title|body:(qui* -"lazy dogs" ~%fax%)=>{$slop:1;$inorder:true;$weight:2} | @tags:{a\-b | *e* | w'r?d' | $tag})=>[KNN $n @v $v EF_RUNTIME 5 AS d]=>{$yield_distance_as:e}`,
		`@n:[(1 -$n] @n>=+inf ismissing(@tags) @at:[1 2 3 mi] @v:[VECTOR_RANGE 1 $v]=>{$epsilon:.1} '' *"x"* 1.5e3 \@`,
	} {
		f.Add([]byte(text), true)
		f.Add([]byte(text), false)
	}
	first, second := testSyntax(f, 1), testSyntax(f, 2)
	f.Fuzz(func(t *testing.T, text []byte, isFirst bool) {
		syntax := second
		if isFirst {
			syntax = first
		}
		s, err := ParseSearch(text, syntax)
		if err != nil {
			return
		}
		var v attribute.View
		var ranks attribute.Ranks
		showSample(&v)
		if !s.Matches(&v) {
			return
		}
		s.Score(&v, syntax.Schema, TFIDF, &Statistics{Entries: 1, Holders: make([]int, len(s.terms))})
		readings := map[string]attribute.Reading{string(syntax.Schema.Text.ID): &syntax.Schema.Text}
		for _, field := range syntax.Schema.Fields[3:6] {
			readings[string(field.ID)] = field
		}
		for id, reading := range readings {
			for _, d := range s.Demands([]byte(id)) {
				if !slices.ContainsFunc(ranks.From(&v, reading), d.Spans().Contains) {
					t.Errorf("the index %s would leave out a match of %q", id, text)
				}
			}
		}
	})
}
