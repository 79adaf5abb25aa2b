package schema

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"gridis/query/attribute"
	"gridis/query/words"
)

// maxWords is how many of an entry's words are read, and how many values of each text field.
const maxWords = 250_000

// StemMark comes before a stem, to tell it from a word.
const StemMark = "+"

// Text reads a schema's text fields as one, in their order.
type Text struct {
	Fields   []*Field
	Language *words.Language
	// LanguageSource, if not nil, may name another language for an entry.
	LanguageSource *Source
	StopList       words.StopList
	StopWords      [][]byte // nil for the default
	// ID is like a Field's.
	ID []byte
}

// Mask is a set of places in Text.Fields.
type Mask uint64

// AllFields is every text field.
const AllFields = ^Mask(0)

// MaskOf is empty if the field is not searched.
func (t *Text) MaskOf(f *Field) Mask {
	if at := slices.Index(t.Fields, f); at >= 0 {
		return 1 << at
	}
	return 0
}

func (t *Text) identify() {
	t.ID = fmt.Appendf(nil, "$TEXT %s %t %q", t.Language.Name, t.StopWords == nil, t.StopWords)
	for _, f := range t.Fields {
		t.ID = append(t.ID, f.ID...)
	}
}

// Any implements attribute.Reading. The values are the words, and their stems where those differ.
func (t *Text) Any(v *attribute.View, test func(text []byte) bool) bool {
	w := t.In(v)
	for i := range w.Tokens {
		if test(w.Word(i)) {
			return true
		}
		if stem := w.Stem(i); len(stem) > 0 && test(stem) {
			return true
		}
	}
	return false
}

// Length is the reading whose one value is the Length of an entry's words.
type Length struct{ *Text }

// Any implements attribute.Reading.
func (l Length) Any(v *attribute.View, test func(text []byte) bool) bool {
	return test(strconv.AppendInt(nil, int64(l.In(v).Length), 10))
}

// Words is those of one entry, less the stop words.
type Words struct {
	Tokens []Token
	// Length is the sum of their weights.
	Length int

	text     *Text
	view     *attribute.View
	shown    uint64 // the view's count when they were read
	language *words.Language
	block    []byte
	// lists has, for each initial, the place after that of its last token. Each token has the same for the one before.
	lists [1 + 26]int32
}

// Token is one use of a word.
type Token struct {
	Position int32
	Field    uint8 // its place in Text.Fields

	stemmed    bool
	earlier    int32
	word, stem struct{ start, end uint32 }
}

// In reads the entry that a view shows, unless it has already.
func (t *Text) In(v *attribute.View) *Words {
	w, _ := v.Memo.(*Words)
	switch {
	case w == nil:
		w = new(Words)
		v.Memo = w
	case w.text == t && w.shown == v.Shown():
		return w
	}
	*w = Words{Tokens: w.Tokens[:0], text: t, view: v, shown: v.Shown(), language: t.languageOf(v), block: w.block[:0]}
	position := int32(0)
	for place, f := range t.Fields {
		const gap = 100 // between the values of an array, so that no phrase spans them
		values := 0
		f.Source.Any(v, func(text []byte) bool {
			if values > 0 {
				position += gap
			}
			values++
			position = w.read(text, uint8(place), position)
			return len(w.Tokens) >= maxWords || values >= maxWords
		})
	}
	return w
}

func (t *Text) languageOf(v *attribute.View) *words.Language {
	if t.LanguageSource != nil {
		name, _ := t.LanguageSource.First(v)
		if language, err := words.FindLanguage(name); err == nil {
			return language
		}
	}
	return t.Language
}

// read adds the words of one value, and returns the position of the last.
func (w *Words) read(text []byte, place uint8, position int32) int32 {
	f := w.text.Fields[place]
	w.view.Work += len(text) / 16
	for wantsEmpty := len(text) == 0 && f.Has(IndexEmpty); len(w.Tokens) < maxWords; wantsEmpty = false {
		start := len(w.block)
		w.block, text = words.AppendNext(w.block, text)
		word := w.block[start:]
		if len(word) == 0 && !wantsEmpty {
			break
		}
		if w.text.StopList.Has(word) {
			w.block = w.block[:start]
			continue
		}
		position++
		last := &w.lists[w.initial(word)]
		token := Token{Position: position, Field: place, earlier: *last}
		token.word.start, token.word.end = uint32(start), uint32(len(w.block))
		w.Tokens = append(w.Tokens, token)
		*last = int32(len(w.Tokens))
		w.Length += f.Frequency(false)
	}
	return position
}

// Frequency is what one use of a word in a text field counts for, or of its stem.
func (f *Field) Frequency(ofStem bool) int {
	if ofStem {
		return max(int(f.Weight/5), 1)
	}
	return max(int(f.Weight), 1)
}

// TopFrequency is that of the commonest word.
func (w *Words) TopFrequency() (top int) {
	frequencies := map[string]int{}
	for i, token := range w.Tokens {
		frequencies[string(w.Word(i))] += w.text.Fields[token.Field].Frequency(false)
		top = max(top, frequencies[string(w.Word(i))])
	}
	w.view.Work += len(w.Tokens)
	return top
}

// initial is 0 for a word whose stem may start with anything.
func (w *Words) initial(word []byte) int {
	if len(word) == 0 || word[0]-'a' >= 26 || !w.language.KeepsInitials() {
		return 0
	}
	return 1 + int(word[0]-'a')
}

// StartingLike yields, in no order, the tokens that might have a word or stem that starts as this one does. With none it yields them all.
func (w *Words) StartingLike(start []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		lists := w.lists[:]
		if initial := w.initial(start); len(start) > 0 && initial == 0 {
			lists = lists[:1]
		} else if len(start) > 0 {
			lists = []int32{w.lists[0], w.lists[initial]}
		}
		for _, after := range lists {
			for ; after > 0; after = w.Tokens[after-1].earlier {
				if !yield(int(after - 1)) {
					return
				}
			}
		}
	}
}

// Word is a token's, in lower case.
func (w *Words) Word(i int) []byte { return w.block[w.Tokens[i].word.start:w.Tokens[i].word.end] }

// Stem is StemMark and a token's stem, or empty if it has none but its word. As in Redis, short words have none.
func (w *Words) Stem(i int) []byte {
	const leastBytes, stemWork = 4, 4
	t, word := &w.Tokens[i], w.Word(i)
	if !t.stemmed && len(word) >= leastBytes && !w.text.Fields[t.Field].Has(NoStem) {
		w.view.Work += stemWork
		if stem := w.language.Stem(word); stem != string(word) {
			t.stem.start = uint32(len(w.block))
			w.block = append(append(w.block, StemMark...), stem...)
			t.stem.end = uint32(len(w.block))
		}
	}
	t.stemmed = true
	return w.block[t.stem.start:t.stem.end]
}

// IsMemo lets a view keep the words.
func (*Words) IsMemo() {}
