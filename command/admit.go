package command

import (
	"cmp"
	"fmt"

	"gridis/resp"
)

// admit checks a request against the state of the connection.
func (cl *Client) admit(p *pending) error {
	if p.err != nil {
		// A web page can make a browser send these, with commands in the body.
		if Is(p.Words[0], "POST") || Is(p.Words[0], "Host:") {
			cl.closing = true
			return errSilent
		}
		return p.err
	}
	if cl.tenant.Throttle.Active() && cl.loggedIn && (cl.shadow == nil || cl.shadow.foreign) {
		if err := cl.awaitTurn(); err != nil {
			return err
		}
	}
	if err := cl.Permits(p.Request); err != nil {
		return err
	}
	if cl.protocol == resp.RESP2 && !p.Spec.Is(Subscribed) && cl.Subscriptions.Any() {
		return resp.Error(fmt.Sprintf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", p.Spec.id))
	}
	if cl.tenant.Pause.Active() {
		// The user's rights may change during the pause.
		if err := cmp.Or(cl.sitOutPause(p.Request), cl.Permits(p.Request)); err != nil {
			return err
		}
	}
	if trouble := cl.engine.trouble(); trouble != nil {
		if err := cl.endure(p.Spec, trouble); err != nil {
			return err
		}
	}
	if cl.engine.Cluster != nil {
		return nil
	}
	return cl.admitHere(p.Spec)
}

// admitHere checks a request against the state of the member that is about to run it.
func (cl *Client) admitHere(s *Spec) error {
	if s.Is(AllowBusy) {
		return nil
	}
	if err := cl.tenant.Busy.Err(); err != nil || cl.tenant.MaxMemory() == 0 {
		return err
	}
	return cl.makeRoom(s)
}
