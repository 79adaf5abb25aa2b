package commandtest

import (
	"regexp"
	"strings"
	"testing"
)

var exampleBlock = regexp.MustCompile("(?ms)^```redis\n(.*?)^```$|^<!-- (@.*?) -->$")

// ParseExamples reads a Markdown page's redis blocks as one Transcript, with
// replies as redis-cli shows them. Directives stand in comments: <!-- @sleep 1s -->.
func ParseExamples(t testing.TB, page string) (tr *Transcript, found bool) {
	var text strings.Builder
	for _, block := range exampleBlock.FindAllStringSubmatch(page, -1) {
		text.WriteString(block[1] + block[2] + "\n")
	}
	tr = ParseTranscripts(t, text.String())[0]
	tr.Render = RenderAsCLI
	return tr, text.Len() > 0
}
