package acl_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"gridis/command/commandtest"
)

func TestSaveWritesWhatLoadReads(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "users.acl")
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	c := commandtest.Start(t, "--dir", dir, "--aclfile", "users.acl").Connect()
	c.Expect("ACL SETUSER ada on >secret", "+OK")
	c.Expect("ACL SAVE", "+OK")
	c.Expect("ACL DELUSER ada", "1")
	c.Expect("ACL LOAD", "+OK")
	c.Expect("AUTH ada secret", "+OK")

	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if mode := info.Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file's mode is %v, but only its owner may read hashes of passwords", mode)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the directory has %v", entries)
	}
}
