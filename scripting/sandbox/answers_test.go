package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestAnswers runs each line of testdata/*.txt as a script. The line after it has Redis's answer.
func TestAnswers(t *testing.T) {
	const arrow = "--> "
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			answer := ours(t)
			if *withRedis {
				answer = theirs(t)
			}
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var rewritten strings.Builder
			lines := strings.Split(string(text), "\n")
			for i, script := range lines {
				if script == "" || strings.HasPrefix(script, arrow) {
					continue
				}
				got := arrow + answer(script)
				rewritten.WriteString(script + "\n" + got + "\n")
				if got != lines[i+1] && !*update {
					t.Errorf("%s\n got %s\nwant %s", script, got, lines[i+1])
				}
			}
			if *update && *withRedis {
				if err := os.WriteFile(file, []byte(rewritten.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
