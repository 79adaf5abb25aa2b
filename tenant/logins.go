package tenant

import (
	"errors"
	"fmt"
	"strings"

	"gridis/store"
	"gridis/tenant/acl"
)

// ErrEmptyPassword refuses to create a tenant without a password.
var ErrEmptyPassword = errors.New("a tenant's password cannot be empty")

// Resolve returns the tenant that a login leads to, and the name of the user within it.
func (r *Registry) Resolve(login string) (t *Tenant, user string) {
	prefix, user, dotted := strings.Cut(login, ".")
	switch t = r.Find(prefix); {
	case t == nil || t.IsDefault():
		return r.operator, login
	case dotted:
		return t, user
	}
	return t, DefaultName
}

// DefaultUser is the user that a tenant always has.
func (t *Tenant) DefaultUser() *acl.User { return t.Users.Find(DefaultName) }

// NeedsPassword reports whether the tenant's default user has one.
func (t *Tenant) NeedsPassword() bool { return !t.DefaultUser().Rights().NeedsNoPassword() }

// HasUser reports whether the tenant has a user of this name.
func (t *Tenant) HasUser(name string) bool { return t.Users.Find(name) != nil }

// LogDenial adds to ACL LOG. client describes the connection.
func (t *Tenant) LogDenial(d acl.Denial, client string) {
	t.Users.Log.Add(d, client, t.Options().DenialsKept)
}

// SetUser makes or changes a user, under all of its tenant's locks. tx is as for acl.Users.Set.
func (r *Registry) SetUser(tx *store.Tx, t *Tenant, name string, rules ...string) error {
	if err := acl.CheckName(name); err != nil {
		return err
	}
	dialect := t.Users.Dialect()
	rights, u := dialect.NewRights(), t.Users.Find(name)
	if u != nil {
		rights = u.Rights()
	}
	rights, err := dialect.Apply(rights, rules...)
	switch {
	case err != nil:
	case tx != nil && t.FarOverMemory() && grows(u, rights):
		err = ErrOutOfMemory
	case t.IsDefault():
		err = r.checkOperator(name, rights)
	}
	if err == nil {
		t.Users.Set(tx, name, rights)
	}
	return err
}

// grows passes over small changes to a user that exists, so that a password can be changed however full memory is.
func grows(u *acl.User, rights *acl.Rights) bool {
	const smallBytes = 1 << 10
	size := func(r *acl.Rights) int { return len(strings.Join(r.Rules(), " ")) }
	return u == nil || size(rights) > max(size(u.Rights()), smallBytes)
}

// SetPassword makes password the only one of a tenant's default user, or with "" makes it need none.
func (r *Registry) SetPassword(tx *store.Tx, t *Tenant, password string) error {
	if password == "" {
		return r.SetUser(tx, t, DefaultName, "nopass")
	}
	return r.SetUser(tx, t, DefaultName, "resetpass", "#"+acl.Hash([]byte(password)))
}

// ReplaceOperators replaces all the default tenant's users, or on an error changes nothing. If users has no default
// user, one is added with full rights and the given password, if any.
func (r *Registry) ReplaceOperators(tx *store.Tx, users map[string]*acl.Rights, password string) error {
	if users[DefaultName] == nil {
		hash := ""
		if password != "" {
			hash = acl.Hash([]byte(password))
		}
		users[DefaultName] = r.operator.fullRights(hash)
	}
	for name, rights := range users {
		if err := r.checkOperator(name, rights); err != nil {
			return err
		}
	}
	for _, u := range r.operator.Users.All() {
		if users[u.Name] == nil {
			r.operator.Users.Set(tx, u.Name, nil)
		}
	}
	for name, rights := range users {
		r.operator.Users.Set(tx, name, rights)
	}
	return nil
}

// CheckOperators returns an error if a user of the default tenant conflicts with another tenant: see checkCoexistence.
// Changes are checked as they are made, so this is for a start with different settings.
func (r *Registry) CheckOperators() error {
	for _, u := range r.operator.Users.All() {
		if err := r.checkOperator(u.Name, u.Rights()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Registry) checkOperator(user string, rights *acl.Rights) error {
	if t, _ := r.Resolve(user); !t.IsDefault() {
		return checkCoexistence(t.Name, user, rights)
	}
	for _, t := range r.All() {
		if !t.IsDefault() {
			return checkCoexistence(t.Name, user, rights) // the name clashes with no tenant, so checking one is enough
		}
	}
	return nil
}

// checkCoexistence returns an error if a user of the default tenant makes a login ambiguous with a tenant's, or would
// let anyone run admin commands without a password.
func checkCoexistence(tenant, user string, rights *acl.Rights) error {
	switch prefix, _, _ := strings.Cut(user, "."); {
	case prefix == tenant:
		return fmt.Errorf("the login '%s' would be ambiguous, between tenant '%s' and a user of the default tenant", user, tenant)
	case !rights.IsOpen() || !rights.AllowsAnyOf("admin"):
		return nil
	case user == DefaultName:
		return errors.New("tenants need an operator with a password: set requirepass")
	}
	return fmt.Errorf("tenants need every operator to have a password, and user '%s' would run @admin commands without one", user)
}

// fullRights returns rights that allow everything, with the password of this hash, or with none if it is "".
func (t *Tenant) fullRights(hash string) *acl.Rights {
	login := "nopass"
	if hash != "" {
		login = "#" + hash
	}
	dialect := t.Users.Dialect()
	rights, err := dialect.Apply(dialect.NewRights(), "on", login, "~*", "&*", "+@all")
	if err != nil {
		return dialect.NewRights() // a stored hash is corrupt, so nobody gets in
	}
	return rights
}
