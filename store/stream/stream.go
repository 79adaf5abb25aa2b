// Package stream is the stream type.
package stream

import "gridis/store"

// Apply repeats one of the type's changes.
func Apply(store.Entry, *store.Change) {}
