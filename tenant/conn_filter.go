package tenant

// ConnFilter picks connections by what means the same on every member of a cluster. A field that is zero picks all.
type ConnFilter struct {
	User       string
	Kind       string // as CLIENT KILL TYPE has it, in lower case
	AgeSeconds int64  // the least
}
