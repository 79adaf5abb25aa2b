package integration

import "testing"

func TestLibrariesThatSearch(t *testing.T) {
	if !*withNode {
		t.Skip("needs -node")
	}
	onEachPlacement(t, func(t *testing.T, p *process) {
		runIn(t, "search", "node", "om.js", p.address)
		runIn(t, "search", "node", "langchain.js", p.address)
	})
}
