package simulation

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"gridis/command/commandtest"
)

var (
	firstSeed     = flag.Uint64("seed", 1, "the first seed")
	seeds         = flag.Uint64("seeds", 3, "how many seeds to run")
	keep          = flag.String("keep", "", "the directory in which a seed that fails leaves its history and logs (default a new temporary one)")
	debug         = flag.Bool("debug", false, "log Raft's messages too")
	patience      = flag.Duration("patience", 2*time.Minute, "the real time after which a seed has hung")
	onlyFaults    = flag.String("faults", "", "pick only from these families of faults, such as power,members")
	onlyWorkloads = flag.String("workloads", "", "pick only from these workloads, such as timers,near-cache")
	here          = flag.String("here", "", "run one seed in this process, as for a profile, and write its history and logs to this directory")
)

// TestSeeds gives each seed a process, so that a panic or a hang fails only that seed.
func TestSeeds(t *testing.T) {
	if *here != "" {
		commandtest.WithFakeClock(t, func(t *testing.T) { simulate(t, *firstSeed, *here) })
		return
	}
	top := *keep
	if top == "" {
		top = filepath.Join(os.TempDir(), fmt.Sprintf("gridis-simulation-%d", os.Getpid()))
	}
	defer os.Remove(top) // unless a seed has left files in it
	failed := 0
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		dir := filepath.Join(top, fmt.Sprintf("seed-%d", seed))
		if err := runSeed(seed, dir); err != nil {
			failed++
			fmt.Printf("seed %d: %v (see %s)\n", seed, err, dir) // at once, unlike the test's log
		}
	}
	if failed > 0 {
		t.Errorf("%d of %d seeds failed", failed, *seeds)
	}
}

var firstComplaint = regexp.MustCompile(`(?m)^(?:panic: |fatal error: |WARNING: | +\w+\.go:\d+: )(.{1,300})`)

// runSeed removes dir if the seed passes.
func runSeed(seed uint64, dir string) error {
	output, err := exec.Command(os.Args[0], "-test.run=^TestSeeds$", "-test.timeout="+patience.String(), "-here="+dir,
		"-seed="+strconv.FormatUint(seed, 10), "-debug="+strconv.FormatBool(*debug), "-faults="+*onlyFaults, "-workloads="+*onlyWorkloads).CombinedOutput()
	if err == nil {
		return os.RemoveAll(dir)
	}
	if found := firstComplaint.FindSubmatch(output); found != nil {
		err = errors.New(string(found[1]))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "output.txt"), output, 0o600))
}
