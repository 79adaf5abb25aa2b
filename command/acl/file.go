package acl

import (
	"errors"
	"fmt"
	"path/filepath"

	"gridis/command"
	"gridis/internal/atomicfile"
	"gridis/resp"
)

const errNoFile resp.Error = "ERR This server is not configured to use an ACL file. Start it with --aclfile."

func load(c *command.Call) error {
	if c.Instance.ACLFile() == "" {
		return errNoFile
	}
	if err := c.Instance.LoadACLFile(c.Tx); err != nil {
		return fmt.Errorf("%w; no user was changed", err)
	}
	c.DisconnectUnauthorized()
	c.Reply.OK()
	return nil
}

func save(c *command.Call) error {
	path := c.Instance.ACLFile()
	if path == "" {
		return errNoFile
	}
	if !isWithin(c.Instance.Settings().Dir, path) {
		return resp.Error("ERR the aclfile is outside the data directory, where Gridis never writes")
	}
	c.Detach() // the disk must not hold up an event loop
	if err := atomicfile.Write(path, c.Tenant.Users.File(), 0o600); err != nil {
		return fmt.Errorf("cannot save the aclfile: %w", err)
	}
	c.Reply.OK()
	return nil
}

func isWithin(dir, path string) bool {
	dir, dirErr := filepath.Abs(dir)
	path, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(dir, path)
	return errors.Join(dirErr, pathErr, err) == nil && filepath.IsLocal(relative)
}
