package tenant

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"

	"gridis/internal/skew"
	"gridis/store"
	"gridis/tenant/acl"
)

// DefaultName is the tenant of every login that names no other, and the name of each tenant's first user.
const DefaultName = acl.DefaultName

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// RegistryOptions configures a Registry.
type RegistryOptions struct {
	// Log, if not nil, is every tenant's.
	Log store.Log
	// Role says which of a tenant's shards may be read, and which of those written.
	Role func(*Tenant) (readable, writable store.Shards)
	// Commands is what users' rules may name.
	Commands *acl.Catalog
	// Prepare sets up each new tenant before anyone can log in to it.
	Prepare func(*Tenant)
	// Logger is every tenant's store's.
	Logger *slog.Logger
	// Clock says when keys have expired.
	Clock *skew.Clock
}

// Registry is every tenant of a server. It expires their keys and compacts their memory.
//
// It implements store.Definitions for the default tenant. Whatever changes it
// holds all of that tenant's locks, so a check stays true until the change is made.
type Registry struct {
	options     RegistryOptions
	operator    *Tenant
	maintenance *maintenance
	pool        pool
	member      memberMemory
	shared      shared
	roles       sync.Mutex // orders calls of RefreshRole, so that the latest answer of Role wins

	mu       sync.RWMutex
	tenants  map[string]*Tenant
	numbered map[uint64]*Tenant
	listed   []*Tenant // nil until All is next asked
}

// NewRegistry returns a registry that holds the default tenant, whose default user needs no password.
func NewRegistry(options RegistryOptions) *Registry {
	r := &Registry{options: options, tenants: map[string]*Tenant{}, numbered: map[uint64]*Tenant{}}
	r.member.cluster, _ = options.Log.(Cluster)
	r.operator = r.add(DefaultName, &record{Profile: Profile{Placement: Auto}, Seed: newSeed()})
	r.maintenance = startMaintenance(r)
	return r
}

// Default is the operators' tenant.
func (r *Registry) Default() *Tenant { return r.operator }

// Find returns a tenant, or nil.
func (r *Registry) Find(name string) *Tenant {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.tenants[name]
}

// Numbered is Find by Tenant.Number.
func (r *Registry) Numbered(number uint64) *Tenant {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.numbered[number]
}

// All lists the tenants, in no order. The slice must not be changed.
func (r *Registry) All() []*Tenant {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listed == nil {
		r.listed = slices.AppendSeq(make([]*Tenant, 0, len(r.tenants)), maps.Values(r.tenants))
	}
	return r.listed
}

// Create adds a tenant, as a change in the operator's transaction.
func (r *Registry) Create(tx *store.Tx, name string, password []byte, profile Profile) error {
	switch {
	case !validName.MatchString(name):
		return errors.New("a tenant's name is 1 to 64 letters, digits, '_' or '-'")
	case r.Find(name) != nil:
		return fmt.Errorf("tenant '%s' already exists", name)
	case len(password) == 0:
		return ErrEmptyPassword
	}
	for _, u := range r.operator.Users.All() {
		if err := checkCoexistence(name, u.Name, u.Rights()); err != nil {
			return err
		}
	}
	if err := r.checkReservation(0, profile.MaxMemory); err != nil {
		return err
	}
	own := *r.operator.record.Load()
	own.LastNumber++
	tx.Define(Sort, DefaultName, own.encode())
	r.applyRecord(r.operator, &own)

	profile.Placement = cmp.Or(profile.Placement, Auto)
	rec := &record{Profile: profile, Number: own.LastNumber, Seed: newSeed(), FirstHash: acl.Hash(password)}
	rec.Spread = profile.Placement == Spread
	tx.Define(Sort, name, rec.encode())
	r.add(name, rec)
	return nil
}

// CheckProfile reports why a tenant cannot have a profile.
func (r *Registry) CheckProfile(t *Tenant, profile Profile) error {
	if t.IsDefault() && profile.MaxClients != 0 {
		return errors.New("the default tenant has no MAXCLIENTS: set maxclients")
	}
	return r.checkReservation(t.Profile().MaxMemory, profile.MaxMemory)
}

// SetProfile gives a tenant a profile that has passed CheckProfile, as a change in the
// operator's transaction. A Policy of "" leaves the tenant's as it is.
func (r *Registry) SetProfile(tx *store.Tx, t *Tenant, profile Profile) {
	rec := *t.record.Load()
	rec.Profile, rec.Policy = profile, cmp.Or(profile.Policy, rec.Policy)
	tx.Define(Sort, t.Name, rec.encode())
	r.applyRecord(t, &rec)
}

// Drop removes a tenant and closes its connections, as a change in the operator's
// transaction. Its memory is freed once the commands that were under way have ended.
func (r *Registry) Drop(tx *store.Tx, t *Tenant) error {
	if t.IsDefault() {
		return errors.New("the default tenant cannot be dropped")
	}
	tx.Undefine(Sort, t.Name)
	r.remove(t)
	return nil
}

// Stop ends all background work. Every client must have left.
func (r *Registry) Stop() {
	for _, t := range r.All() {
		t.Timers.Close()
	}
	r.maintenance.stop()
}

// Close frees the tenants' data. It follows Stop.
func (r *Registry) Close() {
	for _, t := range r.All() {
		t.close()
	}
}

func (r *Registry) add(name string, rec *record) *Tenant {
	t := newTenant(name, rec, r.options)
	t.memory.pool, t.clusterMemory.member = &r.pool, &r.member
	t.joinPools(&r.shared)
	r.options.Prepare(t)
	t.Users.Set(nil, DefaultName, t.fullRights(rec.FirstHash))
	r.applyRecord(t, rec)
	r.keepDefinitions(t)
	r.RefreshRole(t)       // before anyone can find it
	defer r.RefreshRole(t) // and again, since a RefreshRoles meanwhile has missed it
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tenants[name], r.numbered[rec.Number], r.listed = t, t, nil
	return t
}

// applyRecord puts a tenant's new record into force: its eviction policy, memory limit and rate limit.
func (r *Registry) applyRecord(t *Tenant, rec *record) {
	if old := t.record.Swap(rec); old == nil || old.Policy != rec.Policy {
		t.applyPolicy()
	}
	r.reserve(t, rec.MaxMemory)
	t.Throttle.setRate(rec.MaxOps)
}

func (r *Registry) remove(t *Tenant) {
	r.mu.Lock()
	delete(r.tenants, t.Name)
	delete(r.numbered, t.Number())
	r.listed = nil
	r.mu.Unlock()
	t.Store.Account().Share.Join(nil)
	t.leavePools()
	r.pool.reserved -= t.Profile().MaxMemory
	r.resizePool()
	gone := t.conns.killAll()
	r.maintenance.running.Go(func() {
		<-gone
		t.close()
	})
}

func newSeed() uint64 {
	var seed [8]byte
	rand.Read(seed[:])
	return binary.LittleEndian.Uint64(seed[:])
}
