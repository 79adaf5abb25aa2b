package tenant

import (
	"gridis/internal/share"
	"gridis/scripting/sandbox"
)

// scriptBudget is the values of a tenant's runs, which count both in the
// budget that all tenants' scripts share, and as working memory of its clients.
type scriptBudget struct {
	share   share.Share
	buffers Buffers
}

// ScriptBudget is for the tenant's scripting.Options.
func (t *Tenant) ScriptBudget() sandbox.Budget {
	t.scripts.buffers.Enter(t)
	return scriptDrawer{t}
}

// scriptDrawer implements sandbox.Budget.
type scriptDrawer struct{ *Tenant }

func (t scriptDrawer) Draw(bytes int64) error {
	b := &t.scripts
	if !b.share.Take(bytes) {
		return &sandbox.LimitError{Limit: "server-wide script memory budget", Bytes: t.clients.shared.scripts.Size()}
	}
	if !b.buffers.Take(Working, bytes) {
		b.share.Add(-bytes)
		return ErrClientMemory
	}
	return nil
}
