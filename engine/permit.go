package engine

import (
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/tenant/acl"
)

// Permits checks a request against who the caller is, and logs a denial. Nested commands pass it too.
func (x *Executor) Permits(r command.Request) error { return x.permits(r, x.running) }

func (x *Executor) permits(r command.Request, parent *frame) error {
	switch {
	case !x.LoggedIn && !r.Spec.Is(command.NoAuth):
		return command.ErrNoAuth
	case r.Spec.Is(command.Operator) && !x.Tenant.IsDefault():
		return resp.Error(fmt.Sprintf("NOPERM only an operator can run the '%s' command", r.Spec.ID()))
	case r.Spec.Is(command.Internal) && !x.tx.IsServers:
		return command.ErrUnknown(r.Words)
	case x.Refuses(r.Spec):
		return command.ErrReadOnly
	case x.Rights().Unrestricted():
		return nil
	}
	denial, denied := command.Deny(x.ACLUser(), r)
	if !denied {
		return nil
	}
	if err := x.BeforeIrreversible(); err != nil {
		return err
	}
	return x.deny(denial, r.Spec, parent)
}

// MayDelegate implements command.Executor.
func (f *frame) MayDelegate(r command.Request) error { return f.x.permits(r, nil) }

// deny logs the denial of a command, and words it for the EXEC or script that it runs in, if any.
func (x *Executor) deny(d acl.Denial, s *command.Spec, parent *frame) error {
	reply := fmt.Sprintf("No permissions to access a %s", d.Reason)
	if d.Reason == acl.DeniedCommand {
		reply = fmt.Sprintf("User %s has no permissions to run the '%s' command", d.User, s.ID())
	}
	switch {
	case parent == nil:
		d.Context, reply = x.ACLContext(), "NOPERM "+reply
	case parent.Spec.Is(command.RunsQueue):
		d.Context, reply = "multi", "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. "+
			"This command is no longer allowed for the following reason: "+execReasons[d.Reason]
	default:
		d.Context, reply = "lua", "ERR ACL failure in script: "+reply
	}
	x.host.LogDenial(d)
	return resp.Error(reply)
}

var execReasons = map[acl.Reason]string{
	acl.DeniedCommand: "no permission to execute the command or subcommand",
	acl.DeniedKey:     "no permission to touch the specified keys",
	acl.DeniedChannel: "no permission to access one of the channels used as arguments",
}

// LogDeniedKey implements command.Executor.
func (f *frame) LogDeniedKey(key []byte) {
	_ = f.x.deny(acl.Denial{Reason: acl.DeniedKey, Object: string(key), User: f.x.User()}, f.Spec, f.parent) // the command words its own reply
}
