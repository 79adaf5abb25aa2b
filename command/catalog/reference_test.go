package catalog_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gridis/command"
)

const referenceHead = `# Commands

<!-- Generated from the command table: go test ./command/catalog -run Reference -update -->

Words in capitals are literal, in any letter case. Brackets are optional, a bar is a choice, and three dots repeat.
The last column gives the [ACL](security.md#acls) categories. Each group of subcommands also has ` + "`HELP`" + `.

`

func reference() string {
	var links []string
	var body strings.Builder
	for _, family := range table.Families() {
		if link := fmt.Sprintf("[%s](#%[1]s)", family.Name); len(links) == 0 || links[len(links)-1] != link {
			links = append(links, link)
			fmt.Fprintf(&body, "\n## %s\n\n| Command | Does | Categories |\n|---|---|---|\n", family.Name)
		}
		for _, spec := range family.Commands {
			summary := spec.Summary
			if spec.Is(command.Operator) {
				summary += " For operators only."
			}
			inCell := strings.NewReplacer("|", `\|`).Replace
			fmt.Fprintf(&body, "| `%s` | %s | %s |\n", inCell(spec.Usage()), inCell(summary), strings.Join(spec.Categories(), " "))
		}
	}
	return referenceHead + strings.Join(links, ",\n") + "\n" + body.String()
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if readFile(t, path) != reference() {
		t.Error("docs/commands.md is stale: go test ./command/catalog -run Reference -update")
	}
}
