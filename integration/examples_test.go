package integration

import (
	"flag"
	"os/exec"
	"testing"
)

var withExamples = flag.Bool("examples", false, "also run the examples that need python3 with redis, and node after `npm ci` in examples/javascript")

func TestExamples(t *testing.T) {
	const want = "open: example:order:2 example:order:1\npaid: 15\nupdated: example:order:1 from open to paid\n"
	for language, command := range map[string][]string{
		"go": {"go", "run", "./go"}, "python": {"python3", "python/orders.py"}, "javascript": {"node", "javascript/orders.js"},
	} {
		t.Run(language, func(t *testing.T) {
			if language != "go" && !*withExamples {
				t.Skip("needs -examples")
			}
			p := start(t, "--requirepass", "root")
			operator := p.Connect()
			operator.Expect("AUTH root", "+OK")
			operator.Expect("TENANT.CREATE acme PASSWORD secret", "+OK")
			for range 2 { // the second run finds what the first has left
				example := exec.CommandContext(t.Context(), command[0], append(command[1:], "redis://acme:secret@"+p.address)...)
				example.Dir = "../examples"
				if output, err := example.CombinedOutput(); err != nil || string(output) != want {
					t.Fatalf("%v\n got: %s\nwant: %s", err, output, want)
				}
			}
		})
	}
}
