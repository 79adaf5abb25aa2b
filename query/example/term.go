package example

import (
	"bytes"
	"iter"
	"slices"

	"gridis/query/attribute"
	"gridis/query/schema"
	"gridis/query/words"
)

// term holds if some word of an entry, or some stem, passes its test.
type term struct {
	text   *schema.Text
	fields schema.Mask
	test   test
	ofStem bool
	start  []byte // of every word that passes, or of its stem
	place  int    // in its Example's terms
}

// uses yields the tokens that pass.
func (t *term) uses(v *attribute.View) iter.Seq[*schema.Token] {
	return func(yield func(*schema.Token) bool) {
		w, read := t.text.In(v), (*schema.Words).Word
		if t.ofStem {
			read = (*schema.Words).Stem
		}
		for i := range w.StartingLike(t.start) {
			token := &w.Tokens[i]
			if t.fields&(1<<token.Field) == 0 {
				continue
			}
			word := read(w, i)
			v.Work += t.test.cost(word) - 1
			if t.test.passes(word) && !yield(token) {
				return
			}
		}
		v.Work += 1 + len(w.Tokens)/64
	}
}

func (t *term) holds(v *attribute.View, _ attribute.Scope) bool {
	for range t.uses(v) {
		return true
	}
	return false
}

func (t *term) demand(name []byte) (Demand, bool) {
	if !bytes.Equal(name, t.text.ID) {
		return nil, false
	}
	return (&leaf{name: name, tests: []test{t.test}}).demand(name)
}

func (e *Example) newTerm(text *schema.Text, fields schema.Mask, t test) *term {
	added := &term{text: text, fields: fields, test: t, place: len(e.terms)}
	if t.operator != similar {
		added.start = t.start()
	}
	e.terms = append(e.terms, added)
	return added
}

// word holds for a word in lower case, and with a language for the others of the same stem.
func (e *Example) word(text *schema.Text, fields schema.Mask, word []byte, language *words.Language) condition {
	exact := e.newTerm(text, fields, test{operator: equal, text: word})
	for i, f := range text.Fields {
		if f.Has(schema.NoStem) {
			fields &^= 1 << i
		}
	}
	if language == nil || len(word) == 0 || fields<<(schema.MaxTextFields-len(text.Fields)) == 0 {
		return exact
	}
	stem := []byte(language.Stem(word))
	inflected := e.newTerm(text, fields, test{operator: equal, text: append([]byte(schema.StemMark), stem...)})
	inflected.ofStem, inflected.start = true, stem
	if bytes.Equal(stem, word) {
		return either{exact, inflected}
	}
	return either{exact, inflected, e.newTerm(text, fields, test{operator: equal, text: stem})}
}

// phrase holds if all its parts do, with few other words among them.
type phrase struct {
	both
	slop    int // how many, or -1 for any
	inOrder bool
}

func (p *phrase) holds(v *attribute.View, scope attribute.Scope) bool {
	if !p.both.holds(v, scope) {
		return false
	}
	lists := positionsOf(p.both, v)
	for len(lists) > 1 {
		if p.inOrder && !putInOrder(lists) {
			return false
		}
		first, last := 0, lists[0][0]
		for i, list := range lists {
			last = max(last, list[0])
			if list[0] < lists[first][0] {
				first = i
			}
		}
		v.Work += len(lists) / 8
		if p.slop < 0 || last > lists[first][0] && int(last-lists[first][0])-(len(lists)-1) <= p.slop {
			return true
		}
		if lists[first] = lists[first][1:]; len(lists[first]) == 0 {
			return false
		}
	}
	return true
}

// putInOrder drops positions until each list starts after the one before, and reports whether none has run out.
func putInOrder(lists [][]int32) bool {
	for i := 1; i < len(lists); i++ {
		at, _ := slices.BinarySearch(lists[i], lists[i-1][0]+1)
		lists[i] = lists[i][at:]
		if len(lists[i]) == 0 {
			return false
		}
	}
	return true
}

// positionsOf lists, in order, those of the words for which each of some conditions holds. It leaves out one that has none.
func positionsOf(conditions []condition, v *attribute.View) (lists [][]int32) {
	for i := range conditions {
		var positions []int32
		eachTerm(either(conditions[i:i+1]), v, 1, func(t *term, _ float64) {
			for token := range t.uses(v) {
				positions = append(positions, token.Position)
			}
		})
		if len(positions) > 0 {
			v.Work += len(positions)
			slices.Sort(positions)
			lists = append(lists, positions)
		}
	}
	return lists
}

type (
	// optional always holds, and adds to the score where its condition does.
	optional struct{ wanted condition }

	// weighted multiplies the score of its condition.
	weighted struct {
		condition
		weight float64
	}
)

func (optional) holds(*attribute.View, attribute.Scope) bool { return true }

func (optional) demand([]byte) (Demand, bool) { return nil, false }

// eachTerm visits the terms that count towards a condition that holds, with their weights.
func eachTerm(c condition, v *attribute.View, weight float64, visit func(*term, float64)) {
	switch c := c.(type) {
	case *term:
		visit(c, weight)
	case both:
		for _, part := range c {
			eachTerm(part, v, weight, visit)
		}
	case either:
		for _, choice := range c {
			if _, isTerm := choice.(*term); isTerm || choice.holds(v, attribute.Scope{}) {
				eachTerm(choice, v, weight, visit)
			}
		}
	case optional:
		eachTerm(either{c.wanted}, v, weight, visit)
	case *phrase:
		eachTerm(c.both, v, weight, visit)
	case weighted:
		eachTerm(c.condition, v, weight*c.weight, visit)
	case within:
		eachTerm(c.condition, v, weight, visit)
	}
}
