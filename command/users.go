package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

// This file gives the default tenant the users that the settings name.

func (t *Table) catalog() *acl.Catalog {
	var commands []acl.Command
	for s := range t.All() {
		commands = append(commands, acl.Command{ID: s.id, Categories: s.Categories()})
	}
	return acl.NewCatalog(commands)
}

// ConfigureUsers comes after any stored users are restored, so that the settings override them.
func (e *Engine) ConfigureUsers() error {
	s, operator := e.Settings(), e.Tenants.Default()
	if s.ACLFile != "" {
		if len(s.Users) > 0 {
			return errors.New("users are given by both aclfile and user: choose one")
		}
		return e.LoadACLFile(nil)
	}
	users, err := operator.Users.Dialect().ParseFile("the user setting", strings.Join(s.Users, "\n"))
	if err != nil {
		return err
	}
	for name, rights := range users {
		operator.Users.Set(nil, name, rights)
	}
	if s.RequirePass != "" && users[tenant.DefaultName] == nil {
		err = e.Tenants.SetPassword(nil, operator, s.RequirePass)
	}
	return cmp.Or(err, e.Tenants.CheckOperators())
}

// ACLFile is the path of the aclfile, or "" if there is none. A relative one starts from the data directory.
func (e *Engine) ACLFile() string {
	s := e.Settings()
	if s.ACLFile == "" || filepath.IsAbs(s.ACLFile) {
		return s.ACLFile
	}
	return filepath.Join(s.Dir, s.ACLFile)
}

// LoadACLFile replaces the default tenant's users by the file's, or if it has a fault changes nothing.
func (e *Engine) LoadACLFile(tx *store.Tx) error {
	text, err := os.ReadFile(e.ACLFile())
	if err != nil {
		return fmt.Errorf("cannot read the aclfile: %w", err)
	}
	users, err := e.Tenants.Default().Users.Dialect().ParseFile(e.Settings().ACLFile, string(text))
	if err != nil {
		return err
	}
	return e.Tenants.ReplaceOperators(tx, users, e.Settings().RequirePass)
}
