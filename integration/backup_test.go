package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestBackupAndRestoreFromTheCommandLine(t *testing.T) {
	t.Parallel()
	source, target, file := start(t, "--requirepass", "root"), start(t, "--requirepass", "root"), filepath.Join(t.TempDir(), "backup")
	run := func(succeeds bool, want string, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), binary, args...)
		cmd.Env = append(os.Environ(), "GRIDIS_PASSWORD=root")
		if output, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(output), want) {
			t.Fatalf("gridis %s ended with %v, and printed %s", args, err, output)
		}
	}
	c := source.Connect()
	c.Expect("AUTH root", "+OK")
	c.Expect("TENANT.CREATE shop PASSWORD secret", "+OK")
	c.Expect("AUTH shop secret", "+OK")
	c.Expect("SET cart full", "+OK")

	run(false, "WRONGPASS", "backup", "redis://shop:wrong@"+source.address, file)
	run(true, "Backed up 1 key", "backup", "redis://"+source.address, file)
	run(true, "Restored 1 key", "restore", file, "redis://"+target.address)
	run(false, "--replace", "restore", file, "redis://"+target.address)
	run(true, "Restored 1 key", "restore", "--replace", "--tenant", "shop", file, "redis://"+target.address)
	c = target.Connect()
	c.Expect("AUTH shop secret", "+OK")
	c.Expect("GET cart", `"full"`)
}
