package cluster

import (
	"sync"
	"time"

	"gridis/store/codec"
	"gridis/tenant"
)

// This file makes CLIENT PAUSE hold on every member. It is not stored, as in Redis.

// pauses orders each tenant's CLIENT PAUSE and UNPAUSE. Two members exchange all that they know of them
// whenever one is given, and when a link is made, so that a member that was away catches up.
type pauses struct {
	mu     sync.Mutex
	stamps map[uint64]pauseStamps // by tenant number
}

// pauseStamps has the dates of a tenant's last PAUSE and UNPAUSE. Each is later than any that its member had heard of, whatever the clocks say.
type pauseStamps struct{ begun, ended int64 }

// Pause implements instance.Member.
func (n *Node) Pause(t *tenant.Tenant, length time.Duration, everything bool) error {
	return n.changePause(t, func(s *pauseStamps, now int64) {
		s.begun = now
		t.Pause.Begin(length, everything)
	})
}

// Unpause implements instance.Member.
func (n *Node) Unpause(t *tenant.Tenant) error {
	return n.changePause(t, func(s *pauseStamps, now int64) {
		s.ended = now
		t.Pause.End()
	})
}

func (n *Node) changePause(t *tenant.Tenant, change func(s *pauseStamps, now int64)) error {
	n.pauses.update(t, func(s *pauseStamps) { change(s, max(n.options.Seams.Clock.Now().UnixMicro(), s.begun+1, s.ended+1)) })
	return n.tellOthers(n.exchangePauses)
}

func (p *pauses) update(t *tenant.Tenant, change func(*pauseStamps)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.stamps[t.Number()]
	change(&s)
	if p.stamps == nil {
		p.stamps = map[uint64]pauseStamps{}
	}
	p.stamps[t.Number()] = s
}

func (n *Node) exchangePauses(member uint64) bool {
	reply := n.call(member, servicePauses, n.encodePauses(), callTimeout)
	n.mergePauses(reply)
	return reply != nil
}

func (n *Node) servePauses(request []byte) []byte {
	n.mergePauses(request)
	return n.encodePauses()
}

// catchUpOnPauses follows a new link. It waits until both ends know the tenants.
func (n *Node) catchUpOnPauses(member uint64) {
	if n.await(time.Minute, func() bool { return n.view.hasDefinitions(member) && n.view.hasDefinitions(n.Self()) }) {
		n.exchangePauses(member)
	}
}

// learnPauses comes before a member's first client.
func (n *Node) learnPauses() { inParallel(n.Others(), n.exchangePauses) }

func (n *Node) encodePauses() []byte {
	n.pauses.mu.Lock()
	defer n.pauses.mu.Unlock()
	var record codec.Record
	for number, s := range n.pauses.stamps {
		t := n.engine.Tenants.Numbered(number)
		if t == nil {
			delete(n.pauses.stamps, number)
			continue
		}
		left, everything := t.Pause.Left()
		record = record.Bool(true).Int(int64(number)).Int(s.begun).Int(s.ended).Int(int64(left)).Bool(everything)
	}
	return record.Bool(false)
}

func (n *Node) mergePauses(message []byte) {
	for r := codec.Read(message); r.Bool(); {
		t, theirs := n.engine.Tenants.Numbered(uint64(r.Int())), pauseStamps{r.Int(), r.Int()}
		left, everything := time.Duration(r.Int()), r.Bool()
		if t == nil {
			continue
		}
		n.pauses.update(t, func(ours *pauseStamps) {
			if theirs.ended > ours.begun {
				t.Pause.End()
			}
			ours.ended = max(ours.ended, theirs.ended)
			// A pause never shortens another, so an earlier one that has not been ended counts too.
			if theirs.begun > ours.ended && theirs.begun != ours.begun && left > 0 {
				t.Pause.Begin(left, everything)
			}
			ours.begun = max(ours.begun, theirs.begun)
		})
	}
}
