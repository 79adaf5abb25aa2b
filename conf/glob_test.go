package conf

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestIncludePatternsMatchAsInAShell(t *testing.T) {
	var files []string
	for _, name := range strings.Fields("a.conf b.conf 1.conf ].conf [.conf .old.conf sub/c.conf .git/c.conf dir.conf/x") {
		files = append(files, filepath.Join("d[1]", name), "")
	}
	inDirWith(t, files...)
	for pattern, want := range map[string]string{
		"*.conf":            "1.conf [.conf ].conf a.conf b.conf",
		"?old.conf":         "",
		"[.]old.conf":       "",
		".*.conf":           ".old.conf",
		"*/c.conf":          "sub/c.conf",
		"./sub/../[ab].*":   "a.conf b.conf",
		"[!a-z].conf":       "1.conf [.conf ].conf",
		"[[:digit:]a].conf": "1.conf a.conf",
		"[]b].conf":         "].conf b.conf",
		"[.conf":            "[.conf",
		`\[.c*`:             "[.conf",
		"none/*":            "",
	} {
		got, err := expand("d[1]", pattern)
		for i := range got {
			got[i] = strings.TrimPrefix(filepath.ToSlash(got[i]), "d[1]/")
		}
		if err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s matches %q, %v; want %s", pattern, got, err, want)
		}
	}
}

func TestAnIncludeLeavesOutHiddenFiles(t *testing.T) {
	inDirWith(t, "more/a.conf", "port 1\n", "more/.old.conf", "timeout 9\n")
	pattern, _ := filepath.Abs("more/*.conf")
	inDirWith(t, "redis.conf", "include "+joinWords(pattern))
	expect(t, parse(t, "redis.conf"), map[string]string{"port": "1", "timeout": "0"})
}
