// Package query is keysets: families of keys that are found by example.
package query

import "gridis/store"

// Registry is a tenant's keysets. The zero Registry has none.
type Registry struct{}

// Unbuilt is the shards for which BuildSome has work.
func (r *Registry) Unbuilt() store.Shards { return 0 }

// BuildSome indexes some of a locked shard's entries, and reports whether there are more.
func (r *Registry) BuildSome(*store.Tx, int) (more bool) { return false }
