package route

import (
	"gridis/command"
)

// watchSite is where a caller's WATCH is kept. Only there can its EXEC succeed.
type watchSite struct {
	begun, moved, crossSlot bool
	link                    *link // nil if it is here
	slot                    int
}

func (rt *router) beginsWatch(s *command.Spec) bool {
	return s.Is(command.Watches) && rt.x.Multi == nil
}

func (w *watchSite) note(l *link, slot int) {
	if !w.begun {
		*w = watchSite{begun: true, link: l, slot: slot}
	}
	w.moved, w.crossSlot = w.moved || l != w.link, w.crossSlot || slot != w.slot
}

// isLost reports whether a change to a watched key could have gone unseen by the leader, which is 0 if there is none.
func (w *watchSite) isLost(self, leader uint64) bool {
	switch {
	case !w.begun || leader == 0:
		return false
	case w.link == nil:
		return w.moved || leader != self
	}
	return w.moved || leader != w.link.member || w.link.isLost()
}

// Unwatch implements engine.Router.
func (rt *router) Unwatch() {
	if rt.forwarder != nil && rt.watch.begun {
		rt.forwarder.broadcast([]byte{msgUnwatch})
	}
	rt.watch = watchSite{}
}
