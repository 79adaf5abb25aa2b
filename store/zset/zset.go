// Package zset is the zset type.
package zset

import "gridis/store"

// Apply repeats one of the type's changes.
func Apply(store.Entry, *store.Change) {}
