package route

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gridis/tenant"
)

// This file keeps the messages and events that one caller causes in the order in which it caused them.
//
// Pushes that arise on one member reach a listener in order, over one link. Those from two members take two links,
// and the later could overtake. So before a caller writes on another member than before, it has the earlier one
// probe each remoteSession that has been pushed anything, and wait until the probes have arrived. A caller
// that keeps to one member, and a tenant with no listeners on other members, pay nothing.

// deliveryProbe follows a remoteSession's pushes, which are never integers. Its forwarder answers with msgDelivered.
const deliveryProbe = ":0\r\n"

// deliveryPatience bounds the wait for a member that is in trouble, whose listeners may lose messages in any case.
const deliveryPatience = 250 * time.Millisecond

// awaitEarlierPushes comes before a write on the members next. It waits until the pushes that
// the caller's earlier writes have caused on other members have reached their listeners.
func (rt *router) awaitEarlierPushes(next ...uint64) {
	staysOn := func(member uint64) bool { return len(next) == 1 && next[0] == member }
	if len(rt.pushedOn) == 0 || len(rt.pushedOn) == 1 && staysOn(rt.pushedOn[0]) {
		return
	}
	earlier := slices.DeleteFunc(slices.Clone(rt.pushedOn), staysOn)
	rt.pushedOn = slices.DeleteFunc(rt.pushedOn, func(member uint64) bool { return !staysOn(member) })
	(&fanout{rt: rt}).run(earlier, nil, batchHeader{awaitDelivery: true}.forAll)
}

func (rt *router) notePushesOn(member uint64) {
	if !slices.Contains(rt.pushedOn, member) {
		rt.pushedOn = append(rt.pushedOn, member)
	}
}

func (rt *router) notePushesHere() {
	if self := rt.cluster.Self(); !slices.Contains(rt.pushedOn, self) && rt.service.undelivered.has(rt.x.Tenant) {
		rt.notePushesOn(self)
	}
}

// undelivered is a member's remoteSessions whose pushes are not all known to have arrived.
type undelivered struct {
	count    atomic.Int64
	mu       sync.Mutex // also guards each delivery's probes
	byTenant map[*tenant.Tenant]map[*remoteSession]struct{}
}

// delivery is what is known of one remoteSession's pushes.
type delivery struct {
	unprobed atomic.Bool // there have been some since the last probe
	probes   []probe     // on their way, oldest first
}

type probe struct {
	sent    time.Time
	arrived chan struct{}
}

// add records that a session has been pushed something.
func (u *undelivered) add(s *remoteSession) {
	if s.delivery.unprobed.Swap(true) {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byTenant == nil {
		u.byTenant = map[*tenant.Tenant]map[*remoteSession]struct{}{}
	}
	if u.byTenant[s.Tenant] == nil {
		u.byTenant[s.Tenant] = map[*remoteSession]struct{}{}
		u.count.Add(1)
	}
	u.byTenant[s.Tenant][s] = struct{}{}
}

func (u *undelivered) has(t *tenant.Tenant) bool {
	if u.count.Load() == 0 {
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.byTenant[t] != nil
}

// await returns once what a tenant's remoteSessions have been pushed so far has reached their callers.
func (u *undelivered) await(t *tenant.Tenant) {
	for _, p := range u.probe(t) {
		select {
		case <-p.arrived:
		case <-time.After(time.Until(p.sent.Add(deliveryPatience))):
		}
	}
}

// probe sends a probe to each session with new pushes, and returns each session's latest. That carries
// the time of the session's oldest, so that a session which is overdue is not waited for again.
func (u *undelivered) probe(t *tenant.Tenant) (last []probe) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for s := range u.byTenant[t] {
		d := &s.delivery
		if d.unprobed.Swap(false) {
			d.probes = append(d.probes, probe{time.Now(), make(chan struct{})})
			s.push([]byte(deliveryProbe), nil)
		}
		if len(d.probes) > 0 {
			last = append(last, probe{d.probes[0].sent, d.probes[len(d.probes)-1].arrived})
		}
	}
	return last
}

// arrived records that a session's oldest probe has been answered.
func (u *undelivered) arrived(s *remoteSession) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if d := &s.delivery; len(d.probes) > 0 {
		close(d.probes[0].arrived)
		d.probes = d.probes[1:]
		if len(d.probes) == 0 && !d.unprobed.Load() {
			u.remove(s)
		}
	}
}

// forget is for a session that has ended, and is pushed nothing more.
func (u *undelivered) forget(s *remoteSession) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, p := range s.delivery.probes {
		close(p.arrived)
	}
	s.delivery.probes = nil
	u.remove(s)
}

func (u *undelivered) remove(s *remoteSession) {
	sessions := u.byTenant[s.Tenant]
	delete(sessions, s)
	if sessions != nil && len(sessions) == 0 {
		delete(u.byTenant, s.Tenant)
		u.count.Add(-1)
	}
}
