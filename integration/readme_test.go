package integration

import (
	"os"
	"testing"

	"gridis/command/commandtest"
)

func TestTheTourInTheReadme(t *testing.T) {
	t.Parallel()
	takeTheTour(t, start(t).Server)
}

func takeTheTour(t *testing.T, s *commandtest.Server) {
	t.Helper()
	page, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	tour, found := commandtest.ParseExamples(t, string(page))
	if !found {
		t.Fatal("the README has no tour")
	}
	tour.Check(s)
}
