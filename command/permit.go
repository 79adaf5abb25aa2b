package command

import (
	"fmt"

	"gridis/resp"
	"gridis/tenant"
)

// User is the name, within its tenant, of the user that the client is logged in as.
func (cl *Client) User() string { return tenant.DefaultName }

// Permits checks a request against who the client is. Nested commands pass it too.
func (cl *Client) Permits(r Request) error {
	switch {
	case !cl.loggedIn && !r.Spec.Is(NoAuth):
		return ErrNoAuth
	case r.Spec.Is(Operator) && !cl.tenant.IsDefault():
		return resp.Error(fmt.Sprintf("NOPERM only an operator can run the '%s' command", r.Spec.id))
	}
	return nil
}

// MayAccess is for a key that a command finds by itself, instead of being given.
func (c *Call) MayAccess(key []byte, access Access) bool { return c.Client.MayAccess(key, access) }

// MayAccess reports whether the client's user may do this to a key. Any goroutine may call it.
// A tenant has one user, who may do anything.
func (cl *Client) MayAccess([]byte, Access) bool { return true }
