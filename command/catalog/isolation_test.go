package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gridis/command"
	"gridis/command/commandtest"
	"gridis/conf"
)

// TestNoCommandCrossesTenants runs every command as tenant A in two worlds: one where tenant B is busy, and one where it
// does nothing. A must not be able to tell them apart, and neither B nor the operator must be able to tell that A did anything.
func TestNoCommandCrossesTenants(t *testing.T) {
	undisturbed := runWorld(t, nil, true)
	vocabulary := readFile(t, "testdata/isolation/vocabulary")
	for name, specs := range commandsByWorld() {
		t.Run(name, func(t *testing.T) {
			var requests [][]string
			var makers []*command.Spec
			for _, spec := range specs {
				for _, words := range requestsFor(t, spec, vocabulary) {
					requests, makers = append(requests, words), append(makers, spec)
				}
			}
			together, alone := runWorld(t, requests, true), runWorld(t, requests, false)
			if difference := commandtest.Difference(together.others, undisturbed.others); difference != "" {
				t.Errorf("A has changed what others see\n%s", difference)
			}
			for i, words := range requests {
				got, want := together.a[i], alone.a[i]
				if strings.Contains(got, secret) || !byChance(makers[i]) && got != want {
					t.Fatalf("%.60q tells A about B\n%s", words, commandtest.Contrast(got, want))
				}
			}
		})
	}
}

// commandsByWorld saves time by putting a data type's commands together. Any other may pause, kill or flush, so it goes alone.
func commandsByWorld() map[string][]*command.Spec {
	worlds := map[string][]*command.Spec{}
	for spec := range table.All() {
		name := spec.ID()
		if family := spec.Family().Name; fillers[family] != "" || strings.HasSuffix(name, "|help") {
			name = "@" + family
		}
		if spec.Run != nil {
			worlds[name] = append(worlds[name], spec)
		}
	}
	return worlds
}

// byChance is true of commands whose replies differ between any two servers. Those can only be searched for B's secret.
func byChance(spec *command.Spec) bool {
	return spec.Is(command.Random) && spec.Is(command.Write|command.ReadOnly)
}

// requestsFor makes up requests from a command's syntax, aimed at what B has.
func requestsFor(t *testing.T, spec *command.Spec, text string) (requests [][]string) {
	const tries = 12
	if spec.ID() == "config|set" {
		for _, setting := range conf.Defaults().All() {
			for _, value := range []string{"7", "yes", "no", "allkeys-lru"} {
				requests = append(requests, []string{"CONFIG", "SET", setting.Name, value})
			}
		}
		return requests
	}
	kind := spec.Family().Name
	if fillers[kind] == "" {
		kind = "hash"
	}
	vocabulary := commandtest.ParseVocabulary(t, table, nil, anyNames(spec.Arguments())+strings.ReplaceAll(text, "KIND", kind))
	vocabulary.Forms = []*command.Spec{spec}
	generator := commandtest.NewGenerator(t, *seed)
	for range tries {
		requests = append(requests, generator.Command(vocabulary))
	}
	slices.SortFunc(requests, slices.Compare)
	return slices.CompactFunc(requests, slices.Equal)
}

// anyNames gives every value in a syntax some words, so that a new command needs no line in the vocabulary.
func anyNames(arguments []command.Argument) (lines string) {
	for _, a := range arguments {
		lines += anyNames(a.Parts)
		if a.Value != "" {
			lines += fmt.Sprintf("%s: ours theirs 1 1\n", a.Value)
		}
	}
	return lines
}
