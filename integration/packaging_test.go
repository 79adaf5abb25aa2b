package integration

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"gridis/conf"
)

var withRelease = flag.Bool("release", false, "also build a release archive, which needs git, bash, tar and shasum")

// runIn runs a program that must succeed, and returns what it printed.
func runIn(t *testing.T, dir string, words ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", words, err, output)
	}
	return string(output)
}

// useBinary has start run another program until the test ends, so the test must not be parallel.
func useBinary(t *testing.T, path string) {
	built := binary
	binary = path
	t.Cleanup(func() { binary = built })
}

func TestAnUnpackedArchiveRunsTheTour(t *testing.T) {
	if !*withRelease {
		t.Skip("needs -release")
	}
	dir, name := t.TempDir(), "gridis-1.2.3-"+runtime.GOOS+"-"+runtime.GOARCH
	runIn(t, "..", "packaging/release", "1.2.3", dir, runtime.GOOS+"/"+runtime.GOARCH)
	if checked := runIn(t, dir, "shasum", "-c", "gridis-1.2.3.sha256"); checked != name+".tar.gz: OK\n" {
		t.Errorf("want one archive:\n%s", checked)
	}
	runIn(t, dir, "tar", "-xzf", name+".tar.gz")
	useBinary(t, filepath.Join(dir, name, "gridis"))
	if got := runIn(t, dir, binary, "--version"); got != "gridis 1.2.3\n" {
		t.Errorf("the version is %q", got)
	}
	takeTheTour(t, start(t, filepath.Join(dir, name, "gridis.conf")).Server)
}

func TestAnInstallFromACloneRunsTheTour(t *testing.T) {
	if !*withRelease {
		t.Skip("needs -release")
	}
	clone, bin := t.TempDir(), t.TempDir()
	t.Setenv("GOBIN", bin)
	runIn(t, "..", "git", "clone", ".", clone)
	t.Setenv("CGO_ENABLED", "0") // with -trimpath, as in a release, so that the two tests compile once
	runIn(t, clone, "go", "install", "-trimpath", ".")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	useBinary(t, filepath.Join(bin, "gridis"))
	takeTheTour(t, start(t).Server)
}

func TestThePackagesNameOnlyRealSettings(t *testing.T) {
	for file, pattern := range map[string]string{
		"gridis.conf":    `(?m)^#?([a-z-]+) `,
		"gridis.service": ` --([a-z-]+)`,
		"Dockerfile":     `[" ]--([a-z-]+) [*/]`,
	} {
		text, err := os.ReadFile(filepath.Join("../packaging", file))
		found := regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)
		if err != nil || len(found) == 0 {
			t.Fatalf("%s has no settings: %v", file, err)
		}
		for _, name := range found {
			if _, known := conf.Defaults().Lookup(name[1]); !known {
				t.Errorf("%s has the unknown setting %s", file, name[1])
			}
		}
	}
}

func TestTheImagesCommandTakesAConfigurationFile(t *testing.T) {
	dockerfile, err := os.ReadFile("../packaging/Dockerfile")
	found := regexp.MustCompile(`(?m)^ENV (\w+)="(.*)"\nENTRYPOINT \["/gridis"\]$`).FindStringSubmatch(string(dockerfile))
	if err != nil || found == nil {
		t.Fatalf("the entry point must leave its first argument to the user: %v", err)
	}
	data, file := t.TempDir(), filepath.Join(t.TempDir(), "redis.conf")
	if err := os.WriteFile(file, []byte("maxmemory 5mb\nbind 127.0.0.1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(found[1], strings.ReplaceAll(found[2], "/data", data))
	c := start(t, file).Connect()
	for name, want := range map[string]string{"maxmemory": "5242880", "bind": "127.0.0.1", "admin-bind": "*", "dir": data} {
		c.Expect("CONFIG GET "+name, fmt.Sprintf("[%q, %q]", name, want))
	}
}
