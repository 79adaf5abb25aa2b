package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"gridis/command"
	"gridis/command/dump"
	"gridis/conf"
	"gridis/persist"
	"gridis/persist/disk"
	"gridis/persist/snapshot"
)

// checkImport refuses an import that would not happen, since only a new directory is filled.
func checkImport(s *conf.Settings, dir disk.Dir) error {
	isNew, err := persist.IsNew(dir)
	if err == nil && !isNew && s.Import != "" {
		return fmt.Errorf("--import needs a new data directory, and %s is in use: drop --import, or give another --dir", s.Dir)
	}
	return err
}

// importer returns what gives a new server its first data: the RDB file that the
// settings name, or else one that Redis left in the directory, or else nothing.
func importer(engine *command.Engine) (fill func() error) {
	return func() error {
		path, err := findDump(engine.Settings())
		if err != nil || path == "" {
			return err
		}
		if err := importFile(engine, path); err != nil {
			return fmt.Errorf("cannot import %s: %w", path, err)
		}
		return nil
	}
}

func findDump(s *conf.Settings) (path string, err error) {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(s.Dir, name))
		return name != "" && !errors.Is(err, os.ErrNotExist)
	}
	if s.Import != "" || exists(snapshot.Prefix) || s.MemoryOnly() && !exists(s.DumpName) {
		return s.Import, nil
	}
	path = filepath.Join(s.Dir, s.DumpName)
	for _, name := range []string{s.AOFDirName, s.AOFName} {
		if exists(name) {
			return "", fmt.Errorf("%s is Redis's append-only log, which Gridis cannot read, and may have writes that a dump lacks: "+
				"run SAVE in Redis, stop it, and start Gridis once with --import %s", filepath.Join(s.Dir, name), path)
		}
	}
	if exists(s.DumpName) {
		return path, nil
	}
	return "", nil
}

func importFile(engine *command.Engine, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is a directory or a pipe, not a file")
	}
	slog.Info("importing", "file", path)
	return dump.Import(engine, file, info.Size())
}
