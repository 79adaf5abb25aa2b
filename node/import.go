package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"gridis/command/dump"
	"gridis/conf"
	"gridis/persist"
	"gridis/persist/disk"
	"gridis/persist/snapshot"
)

// checkImport refuses an import that would not happen, since only a new directory is filled.
func checkImport(s *conf.Settings, dir disk.Dir) error {
	isNew, err := persist.IsNew(dir)
	if err == nil && !isNew && len(s.Import) > 0 {
		return fmt.Errorf("--import needs a new data directory, and %s is in use: drop --import, or give another --dir", s.Dir)
	}
	return err
}

// importDumps gives a new server its first data: the RDB files that the settings name, or else one that
// Redis has left, or else nothing. If there are any it serves first, so that clients and probes get an answer while it reads them.
func (p *parts) importDumps(ctx context.Context) error {
	paths, err := findDumps(p.engine.Settings())
	if err != nil || len(paths) == 0 {
		return err
	}
	if err := p.serve(); err != nil {
		return err
	}
	return dump.Import(ctx, p.engine, paths...)
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return name != "" && !errors.Is(err, os.ErrNotExist)
}

// redisDirs lists where Redis's files may be. Given no dir, Redis keeps them in the working directory.
func redisDirs(s *conf.Settings) []string {
	if s.DirGiven {
		return []string{s.Dir}
	}
	return []string{s.Dir, "."}
}

func findDumps(s *conf.Settings) (paths []string, err error) {
	if len(s.Import) > 0 || exists(s.Dir, snapshot.Prefix) {
		return s.Import, nil
	}
	for _, dir := range redisDirs(s) {
		path, found := filepath.Join(dir, s.DumpName), exists(dir, s.DumpName)
		for _, name := range []string{s.AOFDirName, s.AOFName} {
			if exists(dir, name) && (found || !s.MemoryOnly()) {
				return nil, fmt.Errorf("%s is Redis's append-only log, which Gridis cannot read, and may have writes that a dump lacks: "+
					"run SAVE in Redis, stop it, and start Gridis once with --import %s", filepath.Join(dir, name), path)
			}
		}
		if found {
			return []string{path}, nil
		}
	}
	return nil, nil
}

// findACLFile points a relative aclfile at the one that Redis used, unless the data directory has its own.
func findACLFile(s *conf.Settings) (err error) {
	if !s.DirGiven && !filepath.IsAbs(s.ACLFile) && !exists(s.Dir, s.ACLFile) && exists(".", s.ACLFile) {
		s.ACLFile, err = filepath.Abs(s.ACLFile)
	}
	return err
}
