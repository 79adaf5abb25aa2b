package conf

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the tables of docs/settings.md")

func TestTheManualIsCurrent(t *testing.T) {
	const path, marker = "../docs/settings.md", "<!-- The rest is generated: go test ./conf -update -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), marker)
	want := prose + marker + tables()
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if string(page) != want {
		t.Error("docs/settings.md is stale: run go test ./conf -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func tables() string {
	code := func(words ...string) string { return "`" + strings.Join(words, "`, `") + "`" }
	scopes := map[Scope]string{Server: "server", Startup: "start", Quota: "quota", PerTenant: "tenant"}
	var page strings.Builder
	page.WriteString("\n## Every setting\n\n| Name | Default | Scope | Meaning |\n|---|---|---|---|\n")
	for _, s := range Defaults().All() {
		if s.Help != "" {
			fmt.Fprintf(&page, "| %s | %s | %s | %s |\n",
				code(strings.Fields(s.Name+" "+s.Alias)...), code(joinWords(strings.Split(s.Default, " ")...)), scopes[s.Scope], s.Help)
		}
	}
	page.WriteString("\n## Redis settings that stop the start\n\n| Name | Unless it is | Reason |\n|---|---|---|\n")
	for _, r := range refusals {
		fmt.Fprintf(&page, "| %s | %s | %s |\n", code(strings.Fields(r.names)...), code(joinWords(strings.Split(r.harmless, " ")...)), r.reason)
	}
	fmt.Fprintf(&page, "\n## Redis settings with no effect\n\nAccepted at the start and by `CONFIG`: %s.\n\nAccepted at the start only: %s.\n",
		code(slices.Sorted(maps.Keys(ignoredDefaults))...), code(internals...))
	return page.String()
}
