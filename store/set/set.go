// Package set is the set type.
package set

import "gridis/store"

// Apply repeats one of the type's changes.
func Apply(store.Entry, *store.Change) {}
