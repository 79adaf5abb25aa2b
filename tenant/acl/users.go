package acl

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gridis/store"
)

// Sort is the sort of the definitions that store users.
const Sort = "user"

// User is a name whose rights may change. A deleted user keeps none.
type User struct {
	Name    string
	rights  atomic.Pointer[Rights]
	deleted atomic.Bool

	stored []byte // nil if the user comes from the settings alone
	bytes  int64
}

// Rights is the user's rights at this moment.
func (u *User) Rights() *Rights { return u.rights.Load() }

// Deleted reports whether the user is gone. A later one of the same name is another User.
func (u *User) Deleted() bool { return u.deleted.Load() }

// String is the user's line in ACL LIST, and in an ACL file.
func (u *User) String() string { return "user " + u.Name + " " + strings.Join(u.Rights().Rules(), " ") }

// Users is one tenant's users. It implements store.Definitions. Changes need every lock.
type Users struct {
	Log Log

	dialect Dialect
	server  *User
	bytes   atomic.Int64
	mu      sync.RWMutex
	byName  map[string]*User

	configured *Rights // the default user's rights from the settings, in force until a definition is stored
}

// DefaultName is that of the user that a tenant always has.
const DefaultName = "default"

// NewUsers returns an empty set of users.
func NewUsers(dialect Dialect) *Users {
	us := &Users{dialect: dialect, byName: map[string]*User{}, server: &User{Name: serverName}}
	rights, _ := dialect.Apply(dialect.NewRights(), "~*", "&*", "+@all") // these rules are sound
	us.server.rights.Store(rights)
	return us
}

// serverName has a space, as no other user's name can.
const serverName = "the server"

// Server is the user as which the server itself acts in the tenant. It may do anything, and nobody can log in as it.
func (us *Users) Server() *User { return us.server }

// IsServer reports whether this is the user that Users.Server gives.
func (u *User) IsServer() bool { return u.Name == serverName }

// OfCaller is Find for the name of a user who has been let in already, and so may be the Server.
func (us *Users) OfCaller(name string) *User {
	if name == serverName {
		return us.server
	}
	return us.Find(name)
}

// Dialect is how rules are read.
func (us *Users) Dialect() Dialect {
	us.mu.RLock()
	defer us.mu.RUnlock()
	return us.dialect
}

// StartWithAllChannels sets Dialect.AllChannels.
func (us *Users) StartWithAllChannels(all bool) {
	us.mu.Lock()
	defer us.mu.Unlock()
	us.dialect.AllChannels = all
}

// Find returns a user, or nil.
func (us *Users) Find(name string) *User {
	us.mu.RLock()
	defer us.mu.RUnlock()
	return us.byName[name]
}

// All lists the users by name.
func (us *Users) All() []*User {
	us.mu.RLock()
	defer us.mu.RUnlock()
	return slices.SortedFunc(maps.Values(us.byName), func(a, b *User) int { return cmp.Compare(a.Name, b.Name) })
}

// Bytes is about how much memory the users hold.
func (us *Users) Bytes() int64 { return us.bytes.Load() }

// Set makes or changes a user, or with nil rights deletes it. With a nil tx the
// change comes from the settings, and is not stored: it lasts until they go.
func (us *Users) Set(tx *store.Tx, name string, rights *Rights) {
	var stored []byte
	if tx != nil {
		if rights != nil {
			stored = []byte(strings.Join(rights.Rules(), "\n"))
		}
		tx.Define(Sort, name, stored)
	} else if name == DefaultName {
		us.configured = rights
	}
	us.put(name, rights, stored)
}

func (us *Users) put(name string, rights *Rights, stored []byte) {
	const userBytes, selectorBytes = 256, 640
	us.mu.Lock()
	defer us.mu.Unlock()
	u := cmp.Or(us.byName[name], &User{Name: name})
	us.bytes.Add(-u.bytes)
	if rights == nil {
		delete(us.byName, name)
		u.rights.Store(Dialect{Catalog: us.dialect.Catalog}.NewRights())
		u.deleted.Store(true)
		return
	}
	u.rights.Store(rights)
	if stored != nil {
		u.stored = stored
	}
	u.bytes = int64(userBytes + len(name) + selectorBytes*len(rights.selectors) + 3*len(u.stored))
	us.bytes.Add(u.bytes)
	us.byName[name] = u
}

// Restore implements store.Definitions.
func (us *Users) Restore(tx *store.Tx, name string, value []byte) (err error) {
	var rights *Rights
	if len(value) > 0 {
		d := us.Dialect()
		if rights, err = d.Apply(d.NewRights(), strings.Split(string(value), "\n")...); err != nil {
			// Leaving out a rule, or the default user's whole definition, could grant more than was meant.
			tx.Store().Logger().Error("a stored user's rules cannot be read, so it is switched off until it is set again", "user", name, "error", err)
			rights = Dialect{Catalog: d.Catalog}.NewRights()
		}
	}
	if rights == nil && name == DefaultName {
		// The default user cannot be deleted, so removing its definition restores its rights from the settings.
		u := us.Find(name)
		us.mu.Lock()
		rights, value, u.stored = us.configured, nil, nil
		us.mu.Unlock()
	}
	us.put(name, rights, slices.Clone(value))
	return nil
}

// Stored implements store.Definitions.
func (us *Users) Stored() iter.Seq2[string, []byte] {
	us.mu.RLock()
	defer us.mu.RUnlock()
	stored := map[string][]byte{}
	for name, u := range us.byName {
		if u.stored != nil {
			stored[name] = u.stored
		}
	}
	return maps.All(stored)
}
