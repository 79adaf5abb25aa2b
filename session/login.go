package session

import (
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/tenant"
	"gridis/tenant/acl"
)

const errWrongPassword resp.Error = "WRONGPASS invalid username-password pair or user is disabled."

// LogIn moves the session into the tenant that the credentials lead to.
func (s *Session) LogIn(c *command.Call, login string, password []byte) error {
	hash := acl.Hash(password) // first, so that the time does not tell whether the user exists
	t, name := s.Engine.Tenants.Resolve(login)
	user := t.Users.Find(name)
	switch {
	case user == nil || !user.Rights().Accepts(hash):
		s.logFailedLogin(c, t, name)
		return errWrongPassword
	case t != s.Tenant && c.Nested():
		return resp.Error("ERR a transaction cannot log in to another tenant")
	}
	if err := t.Join(s); err != nil {
		return err
	}
	if t != s.Tenant {
		s.leave()
	}
	s.enter(t, user)
	s.LoggedIn = true
	s.registry.noteLogin(s)
	return nil
}

func (s *Session) logFailedLogin(c *command.Call, t *tenant.Tenant, user string) {
	// What a client is doing in one tenant is no business of another.
	description := fmt.Sprintf("id=%d addr=%s laddr=%s", s.ID, s.Remote, s.Local)
	if t == s.Tenant {
		s.Publish()
		description = s.Describe()
	}
	t.LogDenial(acl.Denial{Reason: acl.DeniedLogin, Context: s.ACLContext(), Object: string(c.Words[0]), User: user}, description)
}
