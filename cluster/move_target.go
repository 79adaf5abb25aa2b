package cluster

import (
	"context"
	"encoding/binary"
	"math"
	"sync"

	"gridis/store"
	"gridis/tenant"
)

// This file is what partitions' leaders ask of each other in a move, and how a target settles one whose mover has gone.

// leadership is the period in which this member serves a partition. Its context ends with it.
type leadership struct {
	mu     sync.Mutex
	ctx    context.Context
	cancel func()
}

func (l *leadership) begin(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ctx, l.cancel = context.WithCancel(ctx)
}

func (l *leadership) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cancel()
	l.ctx = nil
}

// current returns nil if there is none.
func (l *leadership) current() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ctx
}

// propose logs a record within one period of leadership, and returns once it has been applied here.
func (p *partition) propose(leading context.Context, r moveRecord) error {
	p.proposing.Add(1)
	defer p.proposing.Add(-1)
	p.handovers.Add(1)
	entry, commit := r.entry(), store.Failed(tenant.ErrNotLeader)
	p.leadership.mu.Lock()
	if leading.Err() == nil {
		commit = p.group.AppendLarge(entry, func() {})
	}
	p.leadership.mu.Unlock()
	return p.awaitApplied(leading, commit)
}

// awaitApplied returns once the replica shows all of the log up to a commit of this leader's.
func (p *partition) awaitApplied(leading context.Context, commit *store.Commit) error {
	if err := commit.Wait(); err != nil {
		return err
	}
	index := p.group.Committed()
	p.node.await(math.MaxInt64, func() bool { return p.group.Applied() >= index || leading.Err() != nil })
	if leading.Err() != nil || !p.isIntact() {
		return tenant.ErrNotLeader
	}
	return nil
}

// An answer is a leader's to a moveRecord.
type answer byte

const (
	unknown answer = iota
	yes
	no
)

// askLeader has the leader of a partition log a record, or for askOutcome say whether it has released the shards.
func (n *Node) askLeader(partition int, r moveRecord) answer {
	request := binary.LittleEndian.AppendUint64(r.entry(), n.definitions.generation.Load())
	if reply := n.call(n.leaderOf(partition), serviceMove, request, callTimeout); len(reply) == 1 {
		return answer(reply[0])
	}
	return unknown
}

// serveMove serves askLeader.
func (n *Node) serveMove(request []byte) []byte {
	entry, generation := request[:len(request)-8], binary.LittleEndian.Uint64(request[len(request)-8:])
	ctx, cancel := context.WithTimeout(n.ctx, callTimeout)
	defer cancel()
	r, err := readMoveRecord(entry)
	// The copy may depend on definitions, so its entries must have the source's stamp.
	if err != nil || n.definitions.await(ctx, generation) != nil {
		return []byte{byte(unknown)}
	}
	raise(&n.definitions.generation, generation)
	t := n.engine.Tenants.Numbered(r.tenant)
	switch {
	case t == nil:
		return []byte{byte(unknown)}
	case r.kind == askOutcome:
		return []byte{byte(n.placementOf(t).outcome(r.move))}
	}
	return []byte{byte(n.placementOf(t).receive(r))}
}

// ask reads a replica's holding.
func (pl *placement) ask(partition int, question func(*holding) bool) answer {
	pl.mu.RLock()
	defer pl.mu.RUnlock()
	if question(&pl.holdings[partition]) {
		return yes
	}
	return no
}

// receive logs a record at the target, and says whether it counted.
func (pl *placement) receive(r moveRecord) answer {
	p := pl.node.partitions[r.to]
	leading := p.leadership.current()
	switch {
	case leading == nil:
		return unknown
	case r.kind == recordBegin && pl.ask(r.to, func(h *holding) bool { return h.accepts(r.move) }) == no:
		return no
	case p.propose(leading, r) != nil:
		return unknown
	}
	return pl.ask(r.to, func(h *holding) bool {
		if r.kind == recordTake || r.kind == recordDrop {
			return true
		}
		// A leader that has lost the pieces would have to be rebuilt to take the shards, so it has the move start again.
		in := h.incoming
		return h.isReceiving(r.move) && (r.kind == recordBegin || in.pieces.Load() > r.sequence) && (!in.inPlace || h.filling == in.shards)
	})
}

// outcome says whether the source has released a move's shards. No is final: only the leader that began a move can
// release them, and only while its mover runs.
func (pl *placement) outcome(m move) answer {
	p := pl.node.partitions[m.from]
	leading := p.leadership.current()
	if running := p.outgoing.Load(); leading == nil || running != nil && running.id == m.id {
		return unknown
	}
	if p.awaitApplied(leading, p.group.Confirm()) != nil {
		return unknown
	}
	released := pl.ask(m.from, func(h *holding) bool { return h.hasReleased(m) })
	if leading.Err() != nil {
		return unknown // the replica may have been wiped meanwhile
	}
	return released
}

// settleMoves finishes or drops the incoming moves of the partitions that this member leads. It runs until the node closes.
func (n *Node) settleMoves() {
	n.every(reportPeriod, n.placements.unsettled, func() {
		var settling sync.WaitGroup
		for pl := range n.placements.all {
			for _, m := range pl.incomingMoves() {
				settling.Go(func() { pl.settle(m) })
			}
		}
		settling.Wait()
	})
}

func (pl *placement) incomingMoves() (moves []move) {
	if pl.receiving.Load() == 0 {
		return nil
	}
	pl.mu.RLock()
	defer pl.mu.RUnlock()
	for i, p := range pl.node.partitions {
		if in := pl.holdings[i].incoming; in != nil && p.isServed() {
			moves = append(moves, in.move)
		}
	}
	return moves
}

func (pl *placement) settle(m move) {
	switch pl.node.askLeader(m.from, moveRecord{kind: askOutcome, move: m}) {
	case yes:
		pl.receive(moveRecord{kind: recordTake, move: m})
	case no:
		pl.receive(moveRecord{kind: recordDrop, move: m})
	case unknown: // the next round asks again
	}
}
