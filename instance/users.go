package instance

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gridis/store"
	"gridis/tenant"
)

// This file gives the default tenant the users that the settings name.

// ConfigureUsers comes after any stored users are restored, so that the settings override them.
func (in *Instance) ConfigureUsers() error {
	s, operator := in.Settings(), in.Tenants.Default()
	if s.ACLFile != "" {
		if len(s.Users) > 0 {
			return errors.New("users are given by both aclfile and user: choose one")
		}
		return in.LoadACLFile(nil)
	}
	users, err := operator.Users.Dialect().ParseFile("the user setting", strings.Join(s.Users, "\n"))
	if err != nil {
		return err
	}
	for name, rights := range users {
		operator.Users.Set(nil, name, rights)
	}
	if s.RequirePass != "" && users[tenant.DefaultName] == nil {
		err = in.Tenants.SetPassword(nil, operator, s.RequirePass)
	}
	return cmp.Or(err, in.Tenants.CheckOperators())
}

// ACLFile is the path of the aclfile, or "" if there is none. A relative one starts from the data directory.
func (in *Instance) ACLFile() string {
	s := in.Settings()
	if s.ACLFile == "" || filepath.IsAbs(s.ACLFile) {
		return s.ACLFile
	}
	return filepath.Join(s.Dir, s.ACLFile)
}

// LoadACLFile replaces the default tenant's users by the file's, or if it has a fault changes nothing.
func (in *Instance) LoadACLFile(tx *store.Tx) error {
	text, err := os.ReadFile(in.ACLFile())
	if err != nil {
		return fmt.Errorf("cannot read the aclfile: %w", err)
	}
	users, err := in.Tenants.Default().Users.Dialect().ParseFile(in.Settings().ACLFile, string(text))
	if err != nil {
		return err
	}
	return in.Tenants.ReplaceOperators(tx, users, in.Settings().RequirePass)
}
