package tenant

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"gridis/store"
)

// DefaultName is the tenant of every login that names no other, and the name of each tenant's first user.
const DefaultName = "default"

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// ErrOpenOperator says that a change would leave tenants' data open to anyone.
var ErrOpenOperator = errors.New("tenants need an operator with a password: set requirepass")

type passwordHash [sha256.Size]byte

// RegistryOptions configures a Registry.
type RegistryOptions struct {
	// NewLog, if not nil, gives a tenant its log.
	NewLog func(tenant string) store.Log
	// OperatorPassword is the default tenant's, or "" for none.
	OperatorPassword string
	// Prepare sets up each new tenant before anyone can log in to it.
	Prepare func(*Tenant)
}

// Registry is every tenant of a server. It expires their keys and compacts their memory.
type Registry struct {
	options  RegistryOptions
	operator *Tenant
	upkeep   *upkeep

	mu      sync.RWMutex
	tenants map[string]*Tenant
}

// NewRegistry returns a registry that holds the default tenant.
func NewRegistry(options RegistryOptions) *Registry {
	r := &Registry{options: options, tenants: map[string]*Tenant{}}
	r.operator = r.add(DefaultName)
	_ = r.SetOperatorPassword(options.OperatorPassword) // cannot fail with one tenant
	r.upkeep = startUpkeep(r)
	return r
}

// Default is the operators' tenant.
func (r *Registry) Default() *Tenant { return r.operator }

// All lists the tenants, in no order.
func (r *Registry) All() []*Tenant {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.AppendSeq(make([]*Tenant, 0, len(r.tenants)), maps.Values(r.tenants))
}

// Create adds a tenant, as a change in the operator's transaction.
func (r *Registry) Create(tx *store.Tx, name string, password []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !validName.MatchString(name):
		return errors.New("a tenant's name is 1 to 64 letters, digits, '_' or '-'")
	case r.tenants[name] != nil:
		return fmt.Errorf("tenant '%s' already exists", name)
	case len(password) == 0:
		return errors.New("a tenant's password cannot be empty")
	case !r.operator.NeedsPassword():
		return ErrOpenOperator
	}
	hash := passwordHash(sha256.Sum256(password))
	tx.Define("tenant", name, hash[:])
	r.add(name).password.Store(&hash)
	return nil
}

// SetOperatorPassword sets the default tenant's password, or with "" removes it.
func (r *Registry) SetOperatorPassword(password string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case password != "":
		r.operator.password.Store(new(passwordHash(sha256.Sum256([]byte(password)))))
	case len(r.tenants) > 1:
		return ErrOpenOperator
	default:
		r.operator.password.Store(nil)
	}
	return nil
}

// Login returns the tenant that a user name and password lead to, or nil.
func (r *Registry) Login(user string, password []byte) *Tenant {
	given := sha256.Sum256(password)
	r.mu.RLock()
	t := r.tenants[user]
	r.mu.RUnlock()
	if t == nil {
		return nil
	}
	if hash := t.password.Load(); hash != nil && subtle.ConstantTimeCompare(hash[:], given[:]) == 0 {
		return nil
	}
	return t
}

// HasUser reports whether the tenant has a user of this name.
func (*Tenant) HasUser(name string) bool { return name == DefaultName }

// NeedsPassword reports whether the tenant's default user has one.
func (t *Tenant) NeedsPassword() bool { return t.password.Load() != nil }

// Close stops all background work and frees the tenants' data.
func (r *Registry) Close() {
	r.upkeep.stop()
	for _, t := range r.All() {
		t.close()
	}
}

func (r *Registry) add(name string) *Tenant {
	var log store.Log
	if r.options.NewLog != nil {
		log = r.options.NewLog(name)
	}
	t := newTenant(name, log)
	r.options.Prepare(t)
	r.tenants[name] = t
	return t
}
