package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// SearchIndex is the definition of one, as RediSearch has saved it. Its contents are in no file.
type SearchIndex struct {
	Name []byte
	// Words are the arguments of FT.CREATE that follow the name.
	Words   [][]byte
	Aliases [][]byte
	// Lacks is a feature of the index that the Words cannot show, and that Gridis does not have. It may be nil.
	Lacks error
}

// Warning is for an index that cannot be made.
func (x *SearchIndex) Warning(cause error) string {
	return fmt.Sprintf("the search index %.200q is left behind: %v", x.Name, cause)
}

const searchModule = "ft_index0"

// The versions of its encoding, by what each added.
const (
	searchOldest = 17 + iota
	searchPaths
	searchVectors
	searchBlobSizes
	searchMultiVectors
	searchTiers
	searchShapes
	searchIndexAll
	searchVamana
	searchNewest
)

// searchReader turns definitions into words.
type searchReader struct {
	*input
	version uint64
	words   [][]byte
	// heldBytes is about the memory of all that has been read.
	heldBytes int
}

const maxSearchBytes = 16 << 20

func (r *searchReader) indexes() (all []SearchIndex) {
	for range r.each {
		all = append(all, r.index())
	}
	r.form(formEnd)
	return all
}

// each reads a count, and yields so many times unless the input fails.
func (r *searchReader) each(yield func() bool) {
	for n := r.moduleInteger(); n > 0 && r.err == nil && yield(); {
		n--
	}
}

// text reads a C string, whose final zero is in the file.
func (r *searchReader) text() []byte {
	const wordsBytes = 256 // for this one, and the options that go with it
	r.form(formString)
	text := bytes.Clone(bytes.TrimSuffix(r.stringUpTo(maxSearchBytes), []byte{0}))
	r.heldBytes += wordsBytes + len(text)
	if r.heldBytes > maxSearchBytes {
		r.fail(fmt.Errorf("the definitions of its search indexes take over %d bytes", maxSearchBytes))
	}
	return text
}

func (r *searchReader) number() []byte {
	r.form(formDouble)
	return strconv.AppendFloat(nil, math.Float64frombits(r.little(8)), 'g', -1, 64)
}

func (r *searchReader) integer() []byte { return strconv.AppendUint(nil, r.moduleInteger(), 10) }

// skipSince passes over an integer that a version added.
func (r *searchReader) skipSince(version uint64) {
	if r.version >= version {
		r.moduleInteger()
	}
}

// choice reads a place in a list.
func (r *searchReader) choice(names ...string) []byte {
	at := r.moduleInteger()
	if at >= uint64(len(names)) {
		return fmt.Appendf(nil, "#%d", at)
	}
	return []byte(names[at])
}

func (r *searchReader) add(option string, values ...[]byte) {
	r.words = append(append(r.words, []byte(option)), values...)
}

func (r *searchReader) addList(option string, items [][]byte) {
	r.add(option, slices.Insert(items, 0, []byte(strconv.Itoa(len(items))))...)
}

// cut takes the words that have been added.
func (r *searchReader) cut() (words [][]byte) {
	words, r.words = r.words, nil
	return words
}

func (r *searchReader) index() SearchIndex {
	const hasStopWords, hasSynonyms, isTemporary = 0x8, 0x100, 0x200
	x, flags := SearchIndex{Name: r.text()}, r.moduleInteger()
	r.add("SCHEMA")
	for range r.each {
		r.field()
	}
	schema := r.cut()
	r.rule()
	if flags&hasStopWords != 0 {
		r.addList("STOPWORDS", r.texts())
	}
	if flags&hasSynonyms != 0 {
		for range r.each {
			_, _ = r.text(), r.texts() // a term, and its groups
			x.Lacks = errors.New("synonyms are not supported")
		}
	}
	idleMillis := r.integer()
	if flags&isTemporary != 0 {
		r.add("TEMPORARY", idleMillis)
	}
	x.Words, x.Aliases = append(r.cut(), schema...), r.texts()
	return x
}

func (r *searchReader) texts() (all [][]byte) {
	for range r.each {
		all = append(all, r.text())
	}
	return all
}

func (r *searchReader) rule() {
	r.add("ON", r.text())
	if prefixes := r.texts(); !slices.ContainsFunc(prefixes, func(p []byte) bool { return len(p) == 0 }) {
		r.addList("PREFIX", prefixes)
	}
	for _, option := range []string{"FILTER", "LANGUAGE_FIELD", "SCORE_FIELD", "PAYLOAD_FIELD"} {
		if r.moduleInteger() != 0 {
			r.add(option, r.text())
		}
	}
	r.add("SCORE", r.number())
	r.add("LANGUAGE", r.choice("english", "arabic", "basque", "catalan", "chinese", "danish", "dutch", "finnish", "french", "german",
		"greek", "hindi", "hungarian", "italian", "indonesian", "irish", "lithuanian", "nepali", "norwegian", "portuguese",
		"romanian", "russian", "spanish", "swedish", "tamil", "turkish", "armenian", "serbian", "yiddish", "tagalog"))
	r.skipSince(searchIndexAll)
}

// fieldOptions is in the order of their bits. Those with no name mean nothing to a query.
var fieldOptions = []string{"SORTABLE", "NOSTEM", "NOINDEX", "PHONETIC", "", "UNF", "WITHSUFFIXTRIE", "", "INDEXEMPTY", "INDEXMISSING"}

func (r *searchReader) field() {
	const text, numeric, geo, tag, vector, shape = 1, 2, 4, 8, 16, 32
	name := r.text()
	if r.version >= searchPaths && r.moduleInteger() == 1 {
		r.add(string(r.text()), []byte("AS"))
	}
	r.add(string(name))
	kind, options, _ := r.moduleInteger(), r.moduleInteger(), r.moduleInteger()
	switch kind {
	case text:
		r.moduleInteger()
		r.add("TEXT", []byte("WEIGHT"), r.number())
	case numeric:
		r.add("NUMERIC")
	case geo:
		r.add("GEO")
	case tag:
		r.tagField()
	case vector:
		r.vectorField()
	default:
		r.require(kind == shape, "a field of a search index has an unknown type")
		r.add("GEOSHAPE")
		r.skipSince(searchShapes)
	}
	for bit, option := range fieldOptions {
		if options>>bit&1 != 0 && option != "" {
			r.add(option)
		}
	}
}

func (r *searchReader) tagField() {
	const caseSensitive = 1
	r.add("TAG")
	if r.moduleInteger()&caseSensitive != 0 {
		r.add("CASESENSITIVE")
	}
	if separator := r.text(); len(separator) > 0 {
		r.add("SEPARATOR", separator)
	}
}

func (r *searchReader) vectorField() {
	r.skipSince(searchBlobSizes)
	algorithms := []string{"FLAT", "HNSW", "tiered", "SVS-VAMANA"}
	algorithm := string(r.choice(algorithms...))
	if algorithm == "tiered" {
		algorithm = string(r.choice(algorithms...))
		r.moduleInteger()
	}
	r.add("VECTOR", []byte(algorithm))
	before := r.cut()
	r.add("TYPE", r.choice("FLOAT32", "FLOAT64", "BFLOAT16", "FLOAT16", "INT8", "UINT8"))
	r.add("DIM", r.integer())
	r.add("DISTANCE_METRIC", r.choice("L2", "IP", "COSINE"))
	r.skipSince(searchMultiVectors)
	for _, option := range r.tuning(algorithm) {
		if option == "EPSILON" {
			r.add(option, r.number())
		} else if n := r.integer(); option != "" {
			r.add(option, n)
		}
	}
	options := r.cut()
	r.words = slices.Concat(before, [][]byte{[]byte(strconv.Itoa(len(options)))}, options)
}

// tuning names the numbers that end a vector field. Those with no name size structures that Gridis does not have.
func (r *searchReader) tuning(algorithm string) []string {
	switch isOld := r.version < searchVamana; {
	case algorithm == "FLAT" && isOld:
		return []string{"", ""}
	case algorithm == "HNSW" && isOld:
		return []string{"", "M", "EF_CONSTRUCTION", "EF_RUNTIME"}
	case algorithm == "HNSW":
		return []string{"M", "EF_CONSTRUCTION", "EF_RUNTIME", "EPSILON"}
	case algorithm == "SVS-VAMANA":
		return []string{"", "GRAPH_MAX_DEGREE", "CONSTRUCTION_WINDOW_SIZE", "", "SEARCH_WINDOW_SIZE", "EPSILON"}
	}
	return nil
}
