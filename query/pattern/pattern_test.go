package pattern_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gridis/query/pattern"
)

func match(t *testing.T, source, key string) (texts []string, matched bool) {
	p, err := pattern.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	var bounds pattern.Bounds
	if !p.Match([]byte(key), &bounds) {
		return nil, false
	}
	for i := range p.Attributes {
		texts = append(texts, string(p.Text([]byte(key), &bounds, i)))
	}
	return texts, true
}

func TestPatternsAgreeWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for source, expression := range map[string]string{
		"a:<x>":        `a:([^:]+)`,
		"<x>-<y:int>":  `([^:-]+)-(0|-?1[01]*)`,
		"<x>:<y:rest>": `([^:]+):(.+)`,
		"*:<x>":        `.*?:([^:]+)`,
		"a*":           `a.*?`,
		"*a<x:int>:*-": `.*?a(0|-?1[01]*):.*?-`,
		"*-<x>a<y>:*1": `.*?-([^:a]+)a([^:]+):.*?1`,
		"<x>:*:<y>-*0": `([^:]+):.*?:([^:-]+)-.*?0`,
	} {
		oracle, matches := regexp.MustCompile("^"+expression+"$"), 0
		for range 30_000 {
			key := make([]byte, random.IntN(12))
			for i := range key {
				key[i] = "a:-01"[random.IntN(5)]
			}
			got, matched := match(t, source, string(key))
			if want := oracle.FindStringSubmatch(string(key)); matched != (want != nil) || matched && !slices.Equal(got, want[1:]) {
				t.Fatalf("%s on %s: got %q, %v; want %q", source, key, got, matched, want)
			} else if matched {
				matches++
			}
		}
		if matches == 0 {
			t.Errorf("no key matched %s", source)
		}
	}
}

// Seeking the attribute's end at each retry would take hours.
func TestALongKeyIsRefusedInOnePass(t *testing.T) {
	if _, matched := match(t, "*x<a>y", strings.Repeat("x", 4<<20)); matched {
		t.Error("it matched")
	}
}

func TestUIDsGrowThoughTheClockGoesBack(t *testing.T) {
	var uids pattern.UIDs
	last := ""
	for _, now := range []int64{1000, 1000, 999, 1001, 1 << 42} {
		uid := string(uids.Next(now))
		if uid <= last || len(uid) != 26 {
			t.Errorf("%s follows %s", uid, last)
		}
		last = uid
	}
}
