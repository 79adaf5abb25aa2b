package instance

import (
	"bytes"
	"iter"
	"maps"
	"sync"

	"gridis/store"
	"gridis/tenant"
)

const settingSort = "setting"

// storedSettings is what CONFIG SET has changed in a cluster, where it must hold on
// whichever member leads, now or later. It implements store.Definitions.
type storedSettings struct {
	instance *Instance
	tenant   *tenant.Tenant

	mu     sync.Mutex
	values map[string][]byte // each after an equals sign, since a definition cannot be empty
}

// define stores settings that have been applied. The operator's password is stored with its user, and only as a hash.
func (s *storedSettings) define(tx *store.Tx, pairs [][]byte) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if setting, _ := s.instance.started.Lookup(string(pairs[0])); setting.Name != "requirepass" {
			value := append([]byte{'='}, pairs[1]...)
			tx.Define(settingSort, setting.Name, value)
			s.keep(setting.Name, value)
		}
	}
}

func (s *storedSettings) keep(name string, value []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string][]byte{}
	}
	if len(value) == 0 {
		delete(s.values, name)
	} else {
		s.values[name] = bytes.Clone(value)
	}
}

func (s *storedSettings) Restore(tx *store.Tx, name string, value []byte) error {
	s.keep(name, value)
	if setting, known := s.instance.started.Lookup(name); len(value) == 0 && known {
		value = []byte("=" + setting.String())
	}
	// The member that stored it had validated it, but this one may have been started with other flags.
	if err := s.instance.configure(tx, s.tenant, [][]byte{[]byte(name), value[min(len(value), 1):]}, nil); err != nil {
		s.instance.Logger.Warn("cannot apply a setting of the cluster's", "setting", name, "error", err)
	}
	return nil
}

func (s *storedSettings) Stored() iter.Seq2[string, []byte] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.All(maps.Clone(s.values))
}
