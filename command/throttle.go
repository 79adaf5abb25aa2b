package command

import "time"

// awaitTurn holds a command back for as long as its tenant's MAXOPS asks. Replies and pushes leave meanwhile.
func (cl *Client) awaitTurn() error {
	const nap = 100 * time.Millisecond // so that a connection that is closed is soon let go
	wait := cl.tenant.Throttle.Book()
	if wait > 0 {
		cl.settleMeter()
	}
	for ; wait > 0 && !cl.closing; wait -= nap {
		cl.flush(true)
		cl.closing = cl.closing || !cl.Sleep(min(wait, nap))
	}
	if cl.closing {
		return errSilent
	}
	return nil
}
