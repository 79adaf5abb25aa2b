package node_test

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"gridis/node"
)

// limitFileSize makes the process's writes fail beyond so many bytes of a file, until the test ends.
func limitFileSize(t *testing.T, bytes uint64) {
	var old syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: old.Max}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old) })
}

func TestTheOwnerLearnsOfBrokenStorage(t *testing.T) {
	for name, options := range map[string]node.Options{"alone": {Dir: t.TempDir()}, "member": member(t, "cluster-init", "yes")} {
		t.Run(name, func(t *testing.T) {
			checkLeaks(t)
			r := start(t, options)
			r.expect("OK", "SET", "k", "v")
			// A single node would survive the failed write, if it could read its files again.
			if err := os.RemoveAll(options.Dir); err != nil {
				t.Fatal(err)
			}
			limitFileSize(t, 4<<20)
			if reply := r.do("SET", "k", strings.Repeat("x", 5<<20)); reply == "OK" {
				t.Fatal("a write that cannot be stored was acknowledged")
			}
			r.awaitDone()
			if err := r.Close(); err == nil || !errors.Is(r.Err(), node.ErrBroken) || !errors.Is(r.Err(), err) {
				t.Errorf("Close gave %v, and Err %v", err, r.Err())
			}
		})
	}
}
