package example

import (
	"bytes"

	"gridis/query/schema"
	"gridis/query/words"
	"gridis/resp"
)

const errNoEmpty resp.Error = "Use `INDEXEMPTY` in field creation in order to index and query for empty strings"

// words reads a word, a phrase, or a pattern for words.
//
//	words = word | quoted | ["*"] (word | quoted) ["*"] | "w" quoted | "%" word "%" | "%%" word "%%" | "%%%" word "%%%"
func (p *searchParser) words() condition {
	if p.peek() == '%' {
		return p.fuzzy()
	}
	if t, found := p.wildcard(words.Fold); found {
		return p.term(t)
	}
	leading := p.follows("*")
	isQuoted := p.atQuote()
	if leading && !isQuoted && !p.inWord(p.at) && (p.byteAt(p.at) != '$' || p.Dialect == 1) {
		return both{}
	}
	var text []byte
	if isQuoted {
		text = p.quoted()
	} else {
		text = words.Fold(p.value())
	}
	trailing := p.follows("*")
	switch {
	case isQuoted && (leading || trailing):
		return p.term(affix(leading, words.Fold(unescape(text)), trailing))
	case leading || trailing:
		return p.term(affix(leading, text, trailing))
	case len(text) == 0:
		return p.empty()
	case isQuoted:
		return p.exactPhrase(text)
	case p.isStopWord(text):
		return nil
	}
	return p.Example.word(&p.Schema.Text, p.Fields, text, p.Language)
}

func (p *searchParser) atQuote() bool {
	return p.opensQuote(p.at) && (p.text[p.at] == '"' || p.Dialect > 1)
}

func (p *searchParser) term(t test) condition { return p.newTerm(&p.Schema.Text, p.Fields, t) }

func (p *searchParser) isStopWord(word []byte) bool {
	return !p.KeepStopWords && p.Schema.Text.StopList.Has(word)
}

func (p *searchParser) empty() condition {
	for i, f := range p.Schema.Text.Fields {
		if p.Fields&(1<<i) != 0 && f.Has(schema.IndexEmpty) {
			return p.term(test{operator: equal})
		}
	}
	p.stop(errNoEmpty)
	return nil
}

func (p *searchParser) exactPhrase(text []byte) condition {
	var all both
	for word, rest := words.AppendNext(nil, text); len(word) > 0; word, rest = words.AppendNext(nil, rest) {
		if p.seeksTooMuch() {
			p.stop(errTooManyTerms)
			return nil
		}
		if !p.isStopWord(word) {
			all = append(all, p.term(test{operator: equal, text: word}))
		}
	}
	if len(all) == 0 {
		return nil
	}
	return &phrase{all, 0, true}
}

func (p *searchParser) fuzzy() condition {
	const maxEdits = 3
	t := test{operator: similar}
	for t.edits < maxEdits && p.accept("%") {
		t.edits++
	}
	t.text = words.Fold(p.value())
	for range t.edits {
		p.expect("%")
	}
	return p.term(t)
}

// affix is the test for text with a star before it, after it, or both.
func affix(leading bool, text []byte, trailing bool) test {
	if !leading {
		return test{operator: prefix, text: text}
	}
	pattern := []byte("*")
	for _, b := range text {
		if bytes.IndexByte([]byte(`*?[\`), b) >= 0 {
			pattern = append(pattern, '\\')
		}
		pattern = append(pattern, b)
	}
	if trailing {
		pattern = append(pattern, '*')
	}
	return test{operator: globbed, text: pattern}
}

// wildcard takes a pattern such as w'a?c*', if one starts here. It is a glob with no classes.
func (p *searchParser) wildcard(fold func([]byte) []byte) (t test, found bool) {
	if p.Dialect == 1 || p.byteAt(p.at) != 'w' || !p.opensQuote(p.at+1) {
		return t, false
	}
	p.at++
	t.operator = globbed
	escaped := false
	for _, b := range fold(p.quoted()) {
		if b == '[' && !escaped {
			t.text = append(t.text, '\\')
		}
		t.text, escaped = append(t.text, b), b == '\\' && !escaped
	}
	return t, true
}
