package cluster

import (
	"log/slog"
	"time"

	"gridis/cluster/consensus"
	"gridis/cluster/topology"
	"gridis/store/codec"
)

// A report is a member's state in every group. It sends one to all the others whenever that changes, and each
// reportPeriod. Reports are only hints for routing and balancing: safety rests on each group's log.
type report struct {
	addresses topology.Addresses
	traits    topology.Traits
	leaving   bool // it wants to lead nothing: it is stopping, or its disk is full
	groups    [topology.Groups]groupReport
	received  time.Time
}

type groupReport struct {
	consensus.Status
	serving  bool
	progress consensus.Progress
	keys     int64
}

const (
	reportPeriod = 250 * time.Millisecond
	reportLife   = 1500 * time.Millisecond
)

func (r *report) encode() []byte {
	record := codec.Record(nil).Text(r.addresses.Main).Text(r.addresses.Peer).Text(r.addresses.Client).Text(r.addresses.TLS).Bool(r.leaving)
	record = record.Text(r.traits.Zone).Text(r.traits.Version)
	for _, g := range r.groups {
		record = g.Append(record).Bool(g.serving).Int(int64(g.progress)).Int(g.keys)
	}
	return record
}

func readReport(message []byte) *report {
	from := codec.Read(message)
	r := &report{addresses: topology.Addresses{Main: from.Text(), Peer: from.Text(), Client: from.Text(), TLS: from.Text()}, leaving: from.Bool()}
	r.traits = topology.Traits{Zone: from.Text(), Version: from.Text()}
	for i := range r.groups {
		r.groups[i] = groupReport{consensus.ReadStatus(&from), from.Bool(), consensus.Progress(from.Int()), from.Int()}
	}
	return r
}

// logStalls logs the groups that have become stuck, or recovered, since the last report.
func (r *report) logStalls(last *report, logger *slog.Logger) {
	for i, g := range r.groups {
		switch was := last.groups[i].progress; {
		case was == consensus.Advancing && g.progress != was:
			logger.Error("a group that this member leads is stuck: its requests get no answer", "group", i)
		case g.progress == consensus.Advancing && g.progress != was:
			logger.Info("a group is no longer stuck", "group", i)
		}
	}
}

func (n *Node) report() {
	last := new(report)
	n.every(reportPeriod, n.view.changed, func() {
		var held uint32
		r := &report{addresses: n.options.Addresses, traits: n.options.Traits, leaving: n.leaving.Load() || n.reserve.Short()}
		for i, p := range n.partitions {
			// Read the term before isServed, or an old epoch's serving could be reported under a new term.
			r.groups[i] = groupReport{p.group.Status(), p.isServed(), p.group.Progress(), p.keys.Load()}
			if r.groups[i].Replica != 0 {
				held |= 1 << i
			}
		}
		n.held.Store(held)
		d := n.definitions
		r.groups[topology.Definitions] = groupReport{Status: d.group.Status(), serving: d.serving.Load(), progress: d.group.Progress()}
		r.logStalls(last, n.options.Logger)
		last = r
		message := r.encode()
		for _, member := range n.Others() {
			n.mesh.Post(member, serviceReport, message)
		}
		n.receiveReport(n.Self(), r)
	})
}

func (n *Node) receiveReport(member uint64, r *report) {
	r.received = time.Now()
	for i, g := range r.groups {
		if g.serving {
			n.raft.Group(i).ObserveConfState(g.ConfState, func() bool { return n.view.votersKnow(i, g.ConfState) })
		}
	}
	v := &n.view
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.reports == nil {
		v.reports = map[uint64]*report{}
	}
	v.reports[member] = r
	n.updateView()
}
