package command

import (
	"fmt"
	"slices"

	"gridis/pubsub"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/acl"
)

const errWrongPassword resp.Error = "WRONGPASS invalid username-password pair or user is disabled."

// LoggedIn reports whether the client may run commands.
func (cl *Client) LoggedIn() bool { return cl.loggedIn }

// User is the name, within its tenant, of the user that the client is logged in as. Any goroutine may call it.
func (cl *Client) User() string { return cl.user.Load().Name }

func (cl *Client) rights() *acl.Rights { return cl.user.Load().Rights() }

// Login moves the client into the tenant that the credentials lead to.
func (c *Call) Login(login string, password []byte) error {
	cl, hash := c.Client, acl.Hash(password) // first, so that the time does not tell whether the user exists
	t, name := c.Engine.Tenants.Resolve(login)
	user := t.Users.Find(name)
	switch {
	case user == nil || !user.Rights().Accepts(hash):
		c.logFailedLogin(t, name)
		return errWrongPassword
	case t != c.Tenant && c.Nested():
		return resp.Error("ERR a transaction cannot log in to another tenant")
	}
	if err := t.Join(cl); err != nil {
		return err
	}
	cl.enter(t, user)
	cl.loggedIn = true
	return nil
}

func (c *Call) logFailedLogin(t *tenant.Tenant, user string) {
	cl := c.Client
	// What a client is doing in one tenant is no business of another.
	description := fmt.Sprintf("id=%d addr=%s laddr=%s", cl.ID, cl.Remote, cl.Local)
	if t == c.Tenant {
		cl.Publish()
		description = cl.Describe()
	}
	t.LogDenial(acl.Denial{Reason: acl.DeniedLogin, Context: cl.context(), Object: string(c.Words[0]), User: user}, description)
}

// DismissUnentitled closes the tenant's connections whose user is gone, or may no longer hear what they listen to.
func (c *Call) DismissUnentitled() {
	for _, cl := range c.Peers() {
		if cl.user.Load().Deleted() {
			c.Disconnect(cl)
		}
	}
	for _, s := range c.Tenant.Channels.Subscriptions() {
		if cl, isClient := s.Subscriber.(*Client); isClient && !cl.mayHear(s.Kind, s.Name) {
			c.Disconnect(cl)
		}
		c.Tx.Work(1)
	}
}

func (cl *Client) mayHear(kind pubsub.Kind, name string) bool {
	return slices.ContainsFunc(cl.rights().Selectors(), func(s *acl.Selector) bool {
		return s.AllowsChannel([]byte(name), kind == pubsub.Pattern)
	})
}

// Visit runs an operator's work in another tenant, under all of its locks. The reply waits for its commit.
// shown is the shards whose keys it looks at.
func (c *Call) Visit(t *tenant.Tenant, shown store.Shards, work func(*store.Tx) error) error {
	cl := c.Client
	tx := t.NewTx(host{cl})
	tx.Serves = shown
	if err := tx.Lock(store.AllShards); err != nil {
		return err
	}
	defer tx.Unlock()
	err := work(tx.Tx)
	cl.awaited = cl.awaited.Later(tx.Commit())
	return err
}
