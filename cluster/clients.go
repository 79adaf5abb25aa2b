package cluster

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"gridis/cluster/topology"
	"gridis/resp"
	"gridis/session"
	"gridis/store/codec"
	"gridis/tenant"
)

// This file makes CLIENT PAUSE and CLIENT KILL USER hold on every member. Neither is stored, as in Redis.

// tellOthers calls ask for each other member until it succeeds, or the cluster takes that member to have failed.
func (n *Node) tellOthers(ask func(member uint64) bool) error {
	const detection = 5 * time.Second // for a member's death to be noticed, beside an election
	timeout := detection + time.Duration(n.engine.Settings().RequestMillis)*time.Millisecond
	others := n.Others()
	told := inParallel(others, func(member uint64) bool {
		return n.await(timeout, func() bool {
			m := n.definitions.currentTopology().Member(member)
			return ask(member) || m == nil || m.Health != topology.Alive
		})
	})
	if at := slices.Index(told, false); at >= 0 {
		return resp.Error(fmt.Sprintf("UNCERTAIN member %d has not answered: the command holds on those that have", others[at]))
	}
	return nil
}

// KillElsewhere implements instance.Member.
func (n *Node) KillElsewhere(t *tenant.Tenant, f tenant.ConnFilter) (killed int, err error) {
	var mu sync.Mutex
	request := codec.Record(nil).Int(int64(t.Number())).Text(f.User).Text(f.Kind).Int(f.AgeSeconds)
	err = n.tellOthers(func(member uint64) bool {
		reply := n.call(member, serviceKill, request, callTimeout)
		r := codec.Read(reply)
		mu.Lock()
		defer mu.Unlock()
		killed += int(r.Int())
		return reply != nil
	})
	return killed, err
}

func (n *Node) serveKill(request []byte) []byte {
	r, killed := codec.Read(request), int64(0)
	if t := n.engine.Tenants.Numbered(uint64(r.Int())); t != nil {
		f := tenant.ConnFilter{User: r.Text(), Kind: r.Text(), AgeSeconds: r.Int()}
		for _, s := range session.In(t) {
			if s.Matches(f) {
				s.Kill()
				killed++
			}
		}
	}
	return codec.Record(nil).Int(killed)
}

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
