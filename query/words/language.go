package words

import (
	"fmt"
	"strings"

	snowball "github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
)

// Language has a Snowball stemmer.
type Language struct {
	Name string
	stem func(*snowball.Env) bool
}

// English is the default.
var English = &Language{"english", english.Stem}

// Languages lists them all.
var Languages = []*Language{
	{"arabic", arabic.Stem}, {"danish", danish.Stem}, {"dutch", dutch.Stem}, English, {"finnish", finnish.Stem}, {"french", french.Stem},
	{"german", german.Stem}, {"hungarian", hungarian.Stem}, {"irish", irish.Stem}, {"italian", italian.Stem}, {"norwegian", norwegian.Stem},
	{"portuguese", portuguese.Stem}, {"romanian", romanian.Stem}, {"russian", russian.Stem}, {"spanish", spanish.Stem},
	{"swedish", swedish.Stem}, {"tamil", tamil.Stem}, {"turkish", turkish.Stem},
}

// FindLanguage takes a name in any case.
func FindLanguage(name []byte) (*Language, error) {
	for _, l := range Languages {
		if strings.EqualFold(l.Name, string(name)) {
			return l, nil
		}
	}
	return nil, fmt.Errorf("the language '%.64s' is not supported", name)
}

// Stem takes a word in lower case. One that is longer than any real word is its own stem, since some stemmers take quadratic time.
func (l *Language) Stem(word []byte) string {
	const maxBytes = 128
	if len(word) > maxBytes {
		return string(word)
	}
	env := snowball.NewEnv(string(word))
	l.stem(env)
	return env.Current()
}

// KeepsInitials reports whether a word that starts with a letter from a to z has a stem that starts with the same.
func (l *Language) KeepsInitials() bool { return l.Name != "irish" }
