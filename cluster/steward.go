package cluster

import (
	"errors"
	"log/slog"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"gridis/cluster/plan"
	"gridis/pubsub"
	"gridis/pubsub/event"
	"gridis/pubsub/journal"
)

// This file keeps the plan. Only the member that leads the definitions changes it, and every member follows it.

// amend returns once a changed plan, with the moves that follow from it, is in force here.
func (n *Node) amend(change func(*plan.Plan) error) error {
	n.amending.Lock()
	defer n.amending.Unlock()
	d := n.definitions
	release, err := d.duty.hold()
	if err != nil {
		return err
	}
	old := d.currentPlan()
	next := old.Clone()
	err = change(next)
	if next.Balance(); err != nil || reflect.DeepEqual(next, old) {
		release()
		return err
	}
	next.Version++
	commit := d.group.Append(func(data []byte) []byte { return appendPlan(data, next) })
	release()
	if err := commit.Wait(); err != nil {
		return err
	}
	n.await(math.MaxInt64, func() bool { return d.currentPlan().Version >= next.Version })
	return nil
}

// announce adds an event to the plan, which carries the latest so that every member has the same.
func announce(p *plan.Plan, kind string, m plan.Member) {
	const kept = 64
	var ids event.IDs
	if len(p.Events) > 0 {
		ids.Passed(event.ID(p.Events[len(p.Events)-1].ID))
	}
	now := time.Now().UnixMilli()
	p.Events = append(p.Events[max(len(p.Events)+1-kept, 0):], plan.Event{ID: int64(ids.Next(now, 0)), Time: now, Type: kind, Member: m.ID, Address: m.Main})
}

// adopt follows a plan that has committed. The member that made it publishes its events, which reach the listeners of all.
func (n *Node) adopt(next *plan.Plan, own bool) {
	old := n.definitions.currentPlan()
	if next.Version <= old.Version {
		return
	}
	n.definitions.plan.Store(next)
	n.view.others.Store(new(next.IDs(func(m plan.Member) bool { return m.ID != n.Self() })))
	for _, m := range next.Members {
		// What a member has said itself is newer than what the plan does.
		if before := old.Member(m.ID); (before == nil || before.Peer != m.Peer) && n.view.reportOf(m.ID) == nil {
			n.mesh.Know(m.ID, m.Peer)
		}
	}
	for id := range next.LastID + 1 {
		if next.Removed(id) && id == n.Self() {
			n.dismiss()
		} else if next.Removed(id) {
			n.mesh.Forget(id)
		}
	}
	for group := range plan.Groups {
		n.host.Group(group).Arrange(layoutOf(next, group))
	}
	for _, e := range next.Events {
		if !slices.Contains(old.Events, e) {
			n.publish(e, own)
		}
	}
	if len(old.Members) != 2 && !n.definitions.loading {
		n.warnOfTwo()
	}
	n.view.ring()
}

func (n *Node) warnOfTwo() {
	if len(n.definitions.currentPlan().Members) == 2 {
		slog.Warn("the cluster has two members, and so cannot survive the failure of either: add a third")
	}
}

func (n *Node) publish(e plan.Event, own bool) {
	body := event.JSON(nil).Begin(event.ID(e.ID), "", e.Time, e.Type).Member("member").Text(strconv.FormatUint(e.Member, 10)).Member("address").Text(e.Address).Raw("}")
	n.events.Add(pubsub.MemberChannel, journal.Entry{ID: event.ID(e.ID), Body: body})
	if !n.definitions.loading {
		slog.Info("a member has "+e.Type, "member", e.Member, "address", e.Address)
	}
	if !own {
		return
	}
	for _, t := range n.engine.Tenants.All() {
		t.Channels.Publish(pubsub.Channel, []byte(pubsub.MemberChannel), body, nil)
	}
}

// steer runs on every member, and amends the plan on the one that may.
func (n *Node) steer() {
	missing := map[uint64]time.Time{} // since when gossip has not known each to be alive
	n.every(reportPeriod, nil, func() {
		alive := n.circle.Alive()
		for _, member := range n.Others() {
			if alive[member] {
				delete(missing, member)
				continue
			}
			if missing[member].IsZero() {
				missing[member] = time.Now()
			}
			if n.view.reportOf(member) != nil {
				n.circle.Meet(member)
			}
		}
		_ = n.amend(func(p *plan.Plan) error { // or else the next round will
			for _, m := range slices.Clone(p.Members) {
				n.judge(p, p.Member(m.ID), missing[m.ID])
			}
			return nil
		})
	})
}

func (n *Node) judge(p *plan.Plan, m *plan.Member, missingSince time.Time) {
	const introduction = 2 * time.Second // for a member that has just joined, or a steward that has just started
	grace, r := time.Duration(n.engine.Settings().GraceMillis)*time.Millisecond, n.view.reportOf(m.ID)
	if r != nil {
		m.Addresses = r.addresses
	}
	switch gone := time.Since(missingSince); {
	case missingSince.IsZero() && m.Health != plan.Alive && r != nil:
		m.Health = plan.Alive
		announce(p, "joined", *m)
	case missingSince.IsZero():
	case m.Health == plan.Alive && gone > introduction:
		m.Health = plan.Failed
		announce(p, "failed", *m)
	case m.Health == plan.Failed && gone > grace:
		m.Health = plan.Lost
	}
	if m.Leaving && n.isDrained(m.ID) {
		announce(p, "left", *m)
		p.Remove(m.ID)
	}
}

func (n *Node) isDrained(member uint64) bool {
	for group := range plan.Groups {
		g := n.view.leaderOf(group)
		if g == nil {
			return false
		}
		if replica := g.Roster.On(member); replica != 0 && (group != plan.Definitions || slices.Contains(g.Roster.Voters, replica)) {
			return false
		}
	}
	return true
}

// Remove implements instance.Member.
func (n *Node) Remove(member uint64) error {
	return n.amend(func(p *plan.Plan) error {
		if m := p.Member(member); m != nil {
			m.Leaving = true
		}
		if len(p.IDs(func(m plan.Member) bool { return m.Health == plan.Alive && !m.Leaving })) == 0 {
			return errors.New("no live member would be left to hold the data")
		}
		return nil
	})
}
