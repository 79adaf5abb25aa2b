package command

import (
	"fmt"
	"slices"
	"strings"

	"gridis/resp"
	"gridis/tenant/acl"
)

// Channels says which of a command's Args are channels that its user must be allowed.
type Channels uint8

// The choices.
const (
	NoChannels Channels = iota
	FirstChannel
	EveryChannel
	EveryPattern
)

func (ch Channels) in(args [][]byte) [][]byte {
	switch ch {
	case NoChannels:
		return nil
	case FirstChannel:
		return args[:1]
	}
	return args
}

func (a Access) permission() (need acl.Permission) {
	if strings.Contains(string(a), "access") {
		need = acl.Read
	}
	if a != Inspects && a != Reads && a != Refreshes {
		need |= acl.Write
	}
	return need
}

// Permits checks a request against who the client is, and logs a denial. Nested commands pass it too.
func (cl *Client) Permits(r Request) error {
	switch {
	case !cl.loggedIn && !r.Spec.Is(NoAuth):
		return ErrNoAuth
	case r.Spec.Is(Operator) && !cl.tenant.IsDefault():
		return resp.Error(fmt.Sprintf("NOPERM only an operator can run the '%s' command", r.Spec.id))
	case cl.rights().Unrestricted():
		return nil
	}
	denial, denied := Deny(cl.user.Load(), r)
	if !denied {
		return nil
	}
	cl.Publish()
	return cl.report(denial, r.Spec, cl.running)
}

// stillPermits checks a blocked command again, from the goroutine that is about to serve it.
func (c *Call) stillPermits() error {
	if denial, denied := Deny(c.Client.user.Load(), c.Request); denied {
		return c.Client.report(denial, c.Spec, nil)
	}
	return nil
}

// Deny returns the most telling reason why a user may not make a request, if there is one.
func Deny(user *acl.User, r Request) (denial acl.Denial, denied bool) {
	if r.Spec.Is(NoAuth) {
		return denial, false
	}
	var telling obstacle
	for _, s := range user.Rights().Selectors() {
		o, found := firstObstacle(s, r)
		if !found {
			return denial, false
		}
		if o.reason > telling.reason || o.reason == telling.reason && o.passed >= telling.passed {
			telling = o
		}
	}
	denial = acl.Denial{Reason: telling.reason, Object: string(telling.name), User: user.Name}
	if denial.Reason == acl.DeniedCommand {
		denial.Object = r.Spec.id
	}
	return denial, true
}

// An obstacle is the first thing in a request that a selector does not allow.
type obstacle struct {
	reason acl.Reason
	name   []byte
	passed int // keys or channels before it
}

func firstObstacle(s *acl.Selector, r Request) (o obstacle, found bool) {
	args := r.Args()
	if !s.AllowsCommand(r.Spec.id, args) {
		return obstacle{reason: acl.DeniedCommand}, true
	}
	for key, declared := range r.Spec.KeysIn(args) {
		if !s.AllowsKey(key, declared.AccessIn(args).permission()) {
			return obstacle{acl.DeniedKey, key, o.passed}, true
		}
		o.passed++
	}
	for i, channel := range r.Spec.Channels.in(args) {
		if !s.AllowsChannel(channel, r.Spec.Channels == EveryPattern) {
			return obstacle{acl.DeniedChannel, channel, i}, true
		}
	}
	return o, false
}

// report logs the denial of a command, and words it for the EXEC or script that is its caller, if any.
func (cl *Client) report(d acl.Denial, s *Spec, caller *Call) error {
	reply := fmt.Sprintf("No permissions to access a %s", d.Reason)
	if d.Reason == acl.DeniedCommand {
		reply = fmt.Sprintf("User %s has no permissions to run the '%s' command", d.User, s.id)
	}
	switch {
	case caller == nil:
		d.Context, reply = cl.context(), "NOPERM "+reply
	case caller.Spec.id == "exec":
		d.Context, reply = "multi", "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. "+
			"This command is no longer allowed for the following reason: "+execReasons[d.Reason]
	default:
		d.Context, reply = "lua", "ERR ACL failure in script: "+reply
	}
	cl.tenant.LogDenial(d, cl.Describe())
	return resp.Error(reply)
}

var execReasons = map[acl.Reason]string{
	acl.DeniedCommand: "no permission to execute the command or subcommand",
	acl.DeniedKey:     "no permission to touch the specified keys",
	acl.DeniedChannel: "no permission to access one of the channels used as arguments",
}

func (cl *Client) context() string {
	if cl.Multi != nil {
		return "multi"
	}
	return "toplevel"
}

// MayAccess is for a key that a command finds by itself, instead of being given.
// Only the selectors that allow the command count.
func (c *Call) MayAccess(key []byte, access Access) bool {
	rights := c.Client.rights()
	return rights.Unrestricted() || slices.ContainsFunc(rights.Selectors(), func(s *acl.Selector) bool {
		return s.AllowsKey(key, access.permission()) && s.AllowsCommand(c.Spec.id, c.Args)
	})
}

// LogDeniedKey tells ACL LOG of a key for which MayAccess has made the command fail.
func (c *Call) LogDeniedKey(key []byte) {
	_ = c.Client.report(acl.Denial{Reason: acl.DeniedKey, Object: string(key), User: c.User()}, c.Spec, c.caller) // the command words its own reply
}

// MayAccessEveryKey reports whether MayAccess holds for any key, so that there is no need to ask.
func (c *Call) MayAccessEveryKey(access Access) bool { return c.MayAccessKeysUnder("", access) }

// MayAccessKeysUnder reports whether MayAccess holds for any key that starts with prefix.
func (c *Call) MayAccessKeysUnder(prefix string, access Access) bool {
	return slices.ContainsFunc(c.Client.rights().Selectors(), func(s *acl.Selector) bool {
		return s.AllowsKeysUnder(prefix, access.permission()) && s.AllowsCommand(c.Spec.id, c.Args)
	})
}

// MayAccess reports whether the client's user may do this to a key. Any goroutine may call it.
func (cl *Client) MayAccess(key []byte, access Access) bool {
	rights := cl.rights()
	return rights.Unrestricted() || slices.ContainsFunc(rights.Selectors(), func(s *acl.Selector) bool {
		return s.AllowsKey(key, access.permission())
	})
}
