// Package list is the list type.
package list

import "gridis/store"

// Apply repeats one of the type's changes.
func Apply(store.Entry, *store.Change) {}
