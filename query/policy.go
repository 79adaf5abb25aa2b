package query

import "gridis/store"

// HasPolicies reports whether any keyset has an expiry policy.
func (r *Registry) HasPolicies() bool { return false }

// RenewsOnRead reports whether any policy needs NoteRead.
func (r *Registry) RenewsOnRead() bool { return false }

// NoteRead says that the command under way has returned a key's value.
func (r *Registry) NoteRead(*store.Tx, []byte) {}

// ApplyPolicies ends a command: it sets the deadlines that its reads and writes call for.
func (r *Registry) ApplyPolicies(*store.Tx) {}
