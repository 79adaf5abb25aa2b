//go:build linux

// Bench measures Gridis beside Redis and Valkey. docs/performance.md gives the method.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gridis/bench/report"
	"gridis/bench/rig"
)

type group struct {
	name string
	run  func(*bench)
}

var groups = []group{
	{"unpinned", unpinnedRows}, {"loops", loopRows}, {"limit", limitRows},
	{"strings", stringRows}, {"small", smallKeyRows}, {"large", largeKeyRows}, {"json", documentRows}, {"traffic", trafficRows},
	{"scripts", scriptRows}, {"memory", memoryRows}, {"scale", scaleRows}, {"cache", cacheRows},
	{"queries", queryRows}, {"index", indexRows}, {"vectors", vectorRows}, {"storage", storageRows}, {"timers", timerRows},
	{"tenants", tenantRows}, {"hostile", hostileRows}, {"cluster", clusterRows}, {"rebuild", rebuildRows},
}

var (
	only        = flag.String("run", "", "measure only the rows that match `group/row`, two regular expressions")
	rounds      = flag.Int("rounds", 5, "runs of each server for each row")
	roundTime   = flag.Duration("time", 300*time.Millisecond, "the length of a run")
	peerNames   = flag.String("peers", "redis-server valkey-server", "the programs to compare with, if they are on PATH")
	gridisPath  = flag.String("gridis", "", "measure this `binary`, instead of building one")
	resultsPath = flag.String("results", "", "keep the rounds in this JSON `file`, in which a row replaces its last measurement")
	chartPath   = flag.String("chart", "", "draw the rows, with any others in -results, in this SVG `file`")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	groupPattern, rowPattern, _ := strings.Cut(*only, "/")
	wantedGroups, groupErr := regexp.Compile(groupPattern)
	wantedRows, rowErr := regexp.Compile(rowPattern)
	if err := errors.Join(groupErr, rowErr); err != nil {
		return err
	}
	if *rounds < 1 || *roundTime <= 0 {
		return errors.New("-rounds and -time must be above zero")
	}
	dir, err := os.MkdirTemp("", "gridis-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{dir: dir, wanted: wantedRows}
	if b.programs, err = findPrograms(dir); err != nil {
		return err
	}
	for _, g := range groups {
		if wantedGroups.MatchString(g.name) {
			b.runGroup(g)
		}
	}
	if len(b.rows) == 0 {
		return fmt.Errorf("no row matches %q", *only)
	}
	if err := save(b.rows); err != nil {
		return err
	}
	if slices.ContainsFunc(b.rows, func(r report.Row) bool { return r.Failure != "" }) {
		return errors.New("some rows failed")
	}
	return nil
}

// findPrograms returns Gridis, and then its peers.
func findPrograms(dir string) ([]rig.Program, error) {
	programs := []rig.Program{{Name: "Gridis", Path: *gridisPath}}
	if *gridisPath == "" {
		programs[0].Path = filepath.Join(dir, "gridis")
		if err := build("gridis", programs[0].Path); err != nil {
			return nil, err
		}
	}
	for name := range strings.FieldsSeq(*peerNames) {
		if path, err := exec.LookPath(name); err != nil {
			fmt.Fprintln(os.Stderr, "bench: leaving out", name+":", err)
		} else {
			title := strings.TrimSuffix(filepath.Base(name), "-server")
			programs = append(programs, rig.Program{Name: strings.ToUpper(title[:1]) + title[1:], Path: path})
		}
	}
	return programs, nil
}

func build(pkg, binary string) error {
	if output, err := exec.Command("go", "build", "-o", binary, pkg).CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return nil
}

func save(rows []report.Row) (err error) {
	if *resultsPath != "" {
		if rows, err = merge(*resultsPath, rows); err != nil {
			return err
		}
	}
	if *chartPath == "" {
		return nil
	}
	return os.WriteFile(*chartPath, report.Chart(rows), 0o666)
}

func merge(path string, fresh []report.Row) (rows []report.Row, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &rows)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, row := range fresh {
		if i := slices.IndexFunc(rows, func(r report.Row) bool { return r.Group == row.Group && r.Name == row.Name }); i >= 0 {
			rows[i] = row
		} else {
			rows = append(rows, row)
		}
	}
	if text, err = json.Marshal(rows); err != nil {
		return nil, err
	}
	return rows, os.WriteFile(path, text, 0o666)
}
