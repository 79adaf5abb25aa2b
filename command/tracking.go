package command

import (
	"slices"
	"sync/atomic"

	"gridis/resp"
	"gridis/store"
)

// Tracking is how a client has asked to hear of changed keys. It is never changed once in use.
type Tracking struct {
	Redirect      int64 // the client that is told instead, or 0
	Broadcast     bool
	Prefixes      []string
	OptIn, OptOut bool
	NoLoop        bool

	broken atomic.Bool
}

// RedirectBroken reports whether an invalidation has found nobody to go to.
func (t *Tracking) RedirectBroken() bool { return t.broken.Load() }

// extends reports whether t, which may be nil, can take over from old without a stop in between.
func (t *Tracking) extends(old *Tracking) bool {
	return t != nil && !slices.ContainsFunc(old.Prefixes, func(prefix string) bool { return !slices.Contains(t.Prefixes, prefix) })
}

// Tracking is nil while it is off.
func (cl *Client) Tracking() *Tracking { return cl.tracking }

// Track turns tracking on or changes it, or with nil turns it off.
func (cl *Client) Track(t *Tracking) {
	table := cl.tenant.Tracking
	switch {
	case t != nil:
		if cl.tracking == nil {
			cl.tracker = table.Start(cl)
		}
		table.Configure(cl.tracker, t.NoLoop, t.Prefixes)
	case cl.tracking != nil:
		table.Stop(cl.tracker, cl.tracking.Prefixes)
		cl.tracker = nil
	}
	cl.tracking, cl.tx.Tracker, cl.caching = t, cl.tracker, 0
	cl.Publish()
}

// MakeCachingException is CLIENT CACHING: the next command, or transaction, is
// tracked in spite of OptIn, or is not in spite of OptOut.
func (cl *Client) MakeCachingException() {
	if cl.caching = 2; cl.Multi != nil {
		cl.caching = 1 // only the rest of this transaction
	}
}

// HasCachingException reports whether one is pending.
func (cl *Client) HasCachingException() bool { return cl.caching > 0 }

// rememberKeys runs under the keys' locks.
func (c *Call) rememberKeys() {
	cl, t := c.Client, c.Client.tracking
	if exception := cl.HasCachingException(); t.Broadcast || t.OptIn && !exception || t.OptOut && exception {
		return
	}
	// A script's declared keys are not tracked: the commands that it runs are.
	if c.Spec.Is(ReadOnly) && !c.Spec.runsScript() {
		for key := range c.Spec.KeysIn(c.Args) {
			c.Tenant.Tracking.Remember(cl.tracker, key, c.Tx.Recorded())
		}
	}
}

// Invalidate implements tracking.Listener.
func (cl *Client) Invalidate(keys []string, commit *store.Commit) {
	target, p := cl, cl.Profile()
	if p.Tracking == nil {
		return
	}
	if cl.shadow != nil {
		p.Protocol = resp.RESP3 // for its envoy, which knows whom to tell and how
	}
	if p.Tracking.Broadcast && keys != nil {
		keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !cl.MayAccess([]byte(key), Reads) })
		if len(keys) == 0 {
			return
		}
	}
	w, redirect := resp.Writer{Protocol: p.Protocol}, p.Tracking.Redirect
	if redirect != 0 {
		if target = cl.engine.clientOf(p.Tenant, redirect); target == nil || target.Profile().Closing {
			if p.Tracking.broken.Store(true); p.Protocol == resp.RESP3 {
				w.Push(2)
				w.Field("tracking-redir-broken").Int64(redirect)
				cl.Push(w.Bytes(), nil)
			}
			return
		}
		p = target.Profile()
	}
	switch w.Protocol = p.Protocol; {
	case p.Protocol == resp.RESP3:
		w.Push(2)
		w.String("invalidate")
	case redirect != 0 && p.Subscribed():
		w.Push(3)
		w.Field("message").String("__redis__:invalidate")
	default:
		return // RESP2 has no way to say it
	}
	if keys == nil {
		w.Null()
	} else {
		w.Strings(keys...)
	}
	target.Push(w.Bytes(), commit)
}
