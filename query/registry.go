// Package query is keysets: families of keys that are found by example.
package query

// Registry is a tenant's keysets. The zero Registry has none.
type Registry struct{}
