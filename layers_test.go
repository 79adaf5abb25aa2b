package main

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mayImport holds, for each top-level package and all beneath it, the others
// that it may use. A request goes one way, from server down to store.
var mayImport = map[string]string{
	"replication": "session engine instance command tenant scripting scheduler pubsub persist store conf resp",
	"node":        "replication admin server cluster session engine command tenant persist store conf",
	"server":      "session command resp",
	"admin":       "session engine instance command tenant pubsub store resp",
	"cluster":     "session engine instance command tenant persist pubsub store resp",
	"session":     "engine instance command tenant pubsub store conf resp",
	"engine":      "instance command tenant scripting scheduler pubsub persist store conf resp",
	"command":     "instance tenant query scripting pubsub scheduler persist store conf resp",
	"instance":    "tenant scripting scheduler pubsub persist store conf resp",
	"tenant":      "query scripting pubsub scheduler persist store resp",
	"query":       "pubsub store resp",
	"scripting":   "query store resp",
	"scheduler":   "pubsub store resp",
	"pubsub":      "store resp",
	"persist":     "store",
	"store":       "",
	"conf":        "resp",
	"resp":        "",
	"internal":    "",
	"bench":       "resp",
	"examples":    "",
}

// special holds the packages whose place differs from that of the top-level package above them.
// The commands' root knows no caller. Handlers such as MULTI's and CLIENT's work on a session.
var special = map[string]string{
	"gridis/command/*":     mayImport["command"] + " replication session engine",
	"gridis/cluster/route": "session engine instance command tenant scripting pubsub store resp",
}

func TestPackagesKeepToTheirLayers(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		importer := words[0]
		if importer == "gridis" || importer == "gridis/integration" || strings.HasSuffix(importer, "test") {
			continue
		}
		allowed, known := mayImport[layerOf(importer)]
		if !known {
			t.Errorf("%s has no place in the design", importer)
		}
		for pattern, layers := range special {
			if matches, _ := path.Match(pattern, importer); matches {
				allowed = layers
			}
		}
		for _, imported := range words[1:] {
			layer := layerOf(imported)
			if layer != "" && layer != "internal" && layer != layerOf(importer) && !slices.Contains(strings.Fields(allowed), layer) {
				t.Errorf("%s imports %s", importer, imported)
			}
			if imported == "unsafe" && importer != "gridis/store/alloc" && importer != "gridis/server" {
				t.Errorf("%s imports unsafe", importer)
			}
			if imported == "os/signal" && !slices.Contains([]string{"bench", "examples"}, layerOf(importer)) {
				t.Errorf("%s handles signals, which belong to the program that runs a node", importer)
			}
		}
	}
}

// layerOf is "" for a package of another module.
func layerOf(pkg string) string {
	inner, ours := strings.CutPrefix(pkg, "gridis/")
	if !ours {
		return ""
	}
	layer, _, _ := strings.Cut(inner, "/")
	return layer
}

// Several nodes may share a process, so each part logs to the logger that it was given.
func TestOnlyMainUsesTheDefaultLogger(t *testing.T) {
	listing, err := exec.Command("go", "list", "-deps", "-f",
		`{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`, "./node").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("no files are listed: %v", err)
	}
	call := regexp.MustCompile(`\bslog\.((Debug|Info|Warn|Error)(Context)?|Log|LogAttrs|With|SetDefault)\(|slog\.Default\(\)\.`)
	for file := range strings.Lines(string(listing)) {
		file = strings.TrimSpace(file)
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if found := call.Find(source); found != nil {
			t.Errorf("%s calls %s", file, found)
		}
	}
}
