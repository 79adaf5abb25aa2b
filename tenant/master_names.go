package tenant

import (
	"slices"
	"strings"
	"sync"
)

// MasterNames is the latest few names under which clients of Sentinel have asked this member for the tenant.
type MasterNames struct {
	mu    sync.Mutex
	names []string // oldest first
}

// Add passes over a name that could not stand in a message of Sentinel's.
func (m *MasterNames) Add(name string) {
	const maxNames, maxBytes = 16, 128
	if name == "" || len(name) > maxBytes || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' }) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.names = append(slices.DeleteFunc(m.names, func(other string) bool { return other == name }), name)
	m.names = slices.Delete(m.names, 0, max(len(m.names)-maxNames, 0))
}

// All is a copy.
func (m *MasterNames) All() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.names)
}
