package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// mayImport holds, for each top-level package and all beneath it, the others
// that it may use. A request goes one way, from server down to store.
var mayImport = map[string]string{
	"server":    "command resp",
	"command":   "tenant query scripting pubsub scheduler persist store conf resp glob",
	"tenant":    "query scripting pubsub scheduler persist store resp glob",
	"query":     "pubsub store resp glob",
	"scripting": "query store resp glob",
	"scheduler": "pubsub store resp glob",
	"pubsub":    "store resp glob",
	"persist":   "store decimal",
	"store":     "decimal",
	"conf":      "resp",
	"resp":      "decimal",
	"decimal":   "",
	"glob":      "",
	"bench":     "resp",
	"cluster":   "command tenant persist pubsub store resp",
	"admin":     "command tenant pubsub store resp",
	"examples":  "",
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
		for _, imported := range words[1:] {
			layer := layerOf(imported)
			if layer != "" && layer != layerOf(importer) && !slices.Contains(strings.Fields(allowed), layer) {
				t.Errorf("%s imports %s", importer, imported)
			}
			if imported == "unsafe" && importer != "gridis/store/alloc" && importer != "gridis/server" {
				t.Errorf("%s imports unsafe", importer)
			}
		}
	}
}

// layerOf is "" for a package of another module.
func layerOf(path string) string {
	inner, ours := strings.CutPrefix(path, "gridis/")
	if !ours {
		return ""
	}
	layer, _, _ := strings.Cut(inner, "/")
	return layer
}
