package session

import (
	"gridis/resp"
	"gridis/store"
)

// RedirectBroken reports whether an invalidation has found nobody to go to. Any goroutine may call it.
func (s *Session) RedirectBroken() bool {
	t := s.Tracking()
	return t != nil && t == s.brokenRedirect.Load()
}

// Invalidate implements tracking.Listener.
func (s *Session) Invalidate(keys []string, commit *store.Commit) {
	keys, told := s.Invalidated(keys)
	tracking := s.Tracking()
	if !told || tracking == nil {
		return
	}
	target, p := s, s.Profile()
	if tracking.Redirect != 0 {
		target = s.registry.find(p.Tenant, tracking.Redirect)
		if target == nil || target.Profile().Closing {
			s.brokenRedirect.Store(tracking)
			s.sayRedirectBroken(tracking.Redirect, p.Protocol)
			return
		}
		p = target.Profile()
	}
	w := resp.Writer{Protocol: p.Protocol}
	switch {
	case p.Protocol == resp.RESP3:
		w.Push(2)
		w.String("invalidate")
	case tracking.Redirect != 0 && p.Subscribed():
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

// InvalidateOnce implements tracking.Listener.
func (s *Session) InvalidateOnce(transaction string, commit *store.Commit) {
	if last := s.lastFlush.Swap(&transaction); last == nil || *last != transaction {
		s.Invalidate(nil, commit)
	}
}

func (s *Session) sayRedirectBroken(redirect int64, protocol resp.Protocol) {
	if protocol == resp.RESP3 {
		w := resp.Writer{Protocol: protocol}
		w.Push(2)
		w.Field("tracking-redir-broken").Int64(redirect)
		s.Push(w.Bytes(), nil)
	}
}
