package instance

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gridis/conf"
	"gridis/resp"
	"gridis/scheduler"
	"gridis/scripting"
	"gridis/scripting/sandbox"
	"gridis/store"
	"gridis/tenant"
)

// Settings is the server's settings. Those that are PerTenant have their starting values.
func (in *Instance) Settings() *conf.Settings { return in.settings.Load() }

// SettingsOf is a copy of the settings as a tenant has them.
func (in *Instance) SettingsOf(t *tenant.Tenant) *conf.Settings {
	in.settingsMu.Lock()
	defer in.settingsMu.Unlock()
	s := withValues(in.Settings(), t.Overrides)
	s.Policy = t.Store.Policy().String() // an operator may have set it since
	if !t.IsDefault() {
		profile := t.Profile()
		s.MaxMemory, s.MaxClients, s.ProcessBytes = int(profile.MaxMemory), int(profile.MaxClients), 0
	}
	return s
}

// MaySee reports whether CONFIG GET may show a setting to a tenant.
func MaySee(t *tenant.Tenant, setting conf.Setting) bool {
	return t.IsDefault() || setting.Scope == conf.PerTenant || setting.Scope == conf.Quota
}

// Configure changes settings, given as names and values in turn, for a tenant: all of them
// or none. tx holds all of the tenant's locks.
func (in *Instance) Configure(tx *store.Tx, t *tenant.Tenant, pairs [][]byte) error {
	if err := in.configure(tx, t, pairs, in.checkTLS); err != nil {
		return err
	}
	in.Cluster.shareSettings(tx, t, pairs)
	return nil
}

// configure is given no checkTLS for stored settings: they come one at a time, and a new certificate does not match the old key.
func (in *Instance) configure(tx *store.Tx, t *tenant.Tenant, pairs [][]byte, checkTLS func(*conf.Settings) error) error {
	in.settingsMu.Lock()
	defer in.settingsMu.Unlock()
	server, scratch := in.Settings().Clone(), in.Settings().Clone()
	overrides, seen := map[string]string{}, map[string]bool{}
	maps.Copy(overrides, t.Overrides)
	for ; len(pairs) > 0; pairs = pairs[2:] {
		name, value := string(pairs[0]), string(pairs[1])
		setting, known := server.Lookup(name)
		if !known {
			if err := conf.WhyFixed(name); err != nil {
				return errSetting(name, err)
			}
			return resp.Error(fmt.Sprintf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", name))
		}
		var err error
		switch {
		case !t.IsDefault() && setting.Scope != conf.PerTenant:
			return resp.Error(fmt.Sprintf("NOPERM only an operator can set '%s'", setting.Name))
		case setting.Scope == conf.Startup:
			err = conf.ErrImmutable
		case seen[setting.Name]:
			err = errors.New("duplicate parameter")
		case setting.Scope == conf.PerTenant:
			setting, _ = scratch.Lookup(name)
			overrides[setting.Name] = value
			err = setting.Set(value)
		default:
			err = setting.Set(value)
		}
		seen[setting.Name] = true
		if err != nil {
			return errSetting(name, err)
		}
	}
	// A limit that the cluster has stored holds even if members have left, and the reservations no longer fit.
	if seen["maxmemory"] && !tx.Replaying() {
		if err := in.Tenants.CheckMaxMemory(int64(server.MaxMemory)); err != nil {
			return errSetting("maxmemory", err)
		}
	}
	if err := in.Cluster.checkSettings(server); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		if checkTLS != nil && strings.HasPrefix(name, "tls-") {
			if err := checkTLS(server); err != nil {
				return errSetting(name, err)
			}
			break
		}
	}
	if in.Saver == nil && (seen["save"] || seen["appendonly"]) && !server.MemoryOnly() {
		return ErrMemoryOnly
	}
	if seen["requirepass"] {
		if err := in.Tenants.SetPassword(tx, t, server.RequirePass); err != nil {
			return errSetting("requirepass", err)
		}
	}
	if seen["maxmemory"] {
		in.Tenants.SetMaxMemory(int64(server.DataBytes()))
	}
	if seen["maxmemory-policy"] {
		t.Store.SetPolicy(policyOf(scratch))
	}
	in.settings.Store(server)
	if in.Persistence != nil {
		in.Persistence.Configure(persistOptions(server))
	}
	in.Tenants.SetLimits(sharedLimits(server))
	t.Overrides = overrides
	t.Configure(tenantOptions(withValues(server, overrides)))
	return nil
}

// ScriptLimits bound the runs of a tenant.
func (in *Instance) ScriptLimits(t *tenant.Tenant) scripting.Limits {
	s := in.Settings()
	return scripting.Limits{
		Limits:       sandbox.Limits{MemoryBytes: int64(s.ScriptMemoryBytes), SourceBytes: s.ScriptSourceBytes, Nesting: s.ScriptNesting},
		ScriptMillis: int64(s.ScriptMilliseconds), ProcessorMillis: int64(s.ProcessorMilliseconds),
		BusyMillis: int64(t.Options().BusyMilliseconds), ReplyDepth: s.ScriptReplyDepth,
	}
}

func sharedLimits(s *conf.Settings) tenant.Limits {
	return tenant.Limits{Connections: int64(s.MaxClients), ScriptBytes: int64(s.ScriptBudgetBytes), ClientBytes: int64(s.ClientMemory.Of(s.DataBytes()))}
}

func policyOf(s *conf.Settings) store.Policy {
	policy, _ := store.ParsePolicy(s.Policy) // the setting has checked it
	return policy
}

func errSetting(name string, cause error) error {
	return resp.Error(fmt.Sprintf("ERR CONFIG SET failed (possibly related to argument '%s') - %v", name, cause))
}

// withValues returns a copy of base with some settings replaced. The values must have been validated.
func withValues(base *conf.Settings, values map[string]string) *conf.Settings {
	s := base.Clone()
	for name, value := range values {
		setting, _ := s.Lookup(name)
		_ = setting.Set(value)
	}
	return s
}

func tenantOptions(s *conf.Settings) tenant.Options {
	return tenant.Options{
		BusyMilliseconds: s.BusyMilliseconds,
		Packing: store.Packing{
			HashFields: s.HashFields, HashValueBytes: s.HashValueBytes,
			SetIntegers: s.SetIntegers, SetMembers: s.SetMembers, SetValueBytes: s.SetValueBytes,
			SortedSetMembers: s.SortedSetMembers, SortedValueBytes: s.SortedValueBytes,
			ListSize:           s.ListSize,
			StreamChunkEntries: s.StreamChunkEntries, StreamChunkBytes: s.StreamChunkBytes,
			StreamTokens: s.StreamTokens, StreamTokenSeconds: s.StreamTokenSeconds,
			SparseHyperLogLogBytes: s.SparseHyperLogLogBytes,
		},
		SlowAfter:      time.Duration(min(s.SlowlogMicroseconds, 1<<50)) * time.Microsecond,
		SlowlogLength:  s.SlowlogLength,
		SpikeAfter:     time.Duration(min(s.LatencyMilliseconds, 1<<40)) * time.Millisecond,
		KeyspaceEvents: s.KeyspaceEvents,
		TrackingKeys:   s.TrackingKeys,
		DenialsKept:    s.ACLLogLength,
		AllChannels:    s.ACLChannels == "allchannels",

		Timers: scheduler.Options{
			HistoryLength: s.TimerHistory, MaxCatchUp: s.TimerCatchUp, GraceMillis: s.TimerGraceMillis, MaxResultBytes: s.EventValueBytes,
		},
		TimerJournalBytes: s.TimerJournalBytes,
		EventValueBytes:   s.EventValueBytes,
	}
}
