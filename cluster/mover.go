package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"gridis/persist/snapshot"
	"gridis/store"
	"gridis/tenant"
)

// A mover takes some shards from a partition that this member leads to another, while they are served:
//
//	source's leader                        target's log
//	walks the shards, and follows writes   recordBegin, recordPiece…
//	pauses them, and sends the rest        recordPiece
//	sends a carryover to the target's leader
//	logs recordRelease
//	                                       recordTake, and its leader serves them
//
// If it stops before the release, the shards stay, and a later mover starts again. Either way the target's leader
// can learn the outcome from the source's: see settleMoves.
type mover struct {
	move
	placement *placement
	source    *partition
	leading   context.Context
	walk      atomic.Pointer[snapshot.Walk] // nil once the shards are paused
	pieces    int64
	// urgent says that the tenant is running out of room, so that its writes should wait for the move.
	urgent bool

	resume    func() // ends the pause, if it has begun
	pausedAt  time.Time
	uncovered *store.Commit
}

// MoveStep is a step of a move, for Seams.Moving.
type MoveStep string

// The steps, in order.
const (
	StepBegin   MoveStep = "begin"
	StepPiece   MoveStep = "piece"
	StepPause   MoveStep = "pause"
	StepRelease MoveStep = "release"
	StepTake    MoveStep = "take"
)

var errRefused = errors.New("the target has not logged the copy")

// move returns once the shards are the target's, or it is known that this attempt has failed.
func (pl *placement) move(shards store.Shards, from, to int, urgent bool) error {
	p := pl.node.partitions[from]
	m := &mover{placement: pl, source: p, leading: p.leadership.current(), urgent: urgent, resume: func() {}}
	m.move = move{id: newMoveID(), tenant: pl.tenant.Number(), shards: shards, from: from, to: to}
	if m.leading == nil || pl.ask(from, m.numberEpoch) == no {
		return tenant.ErrNotLeader
	}
	p.outgoing.Store(m)
	defer p.outgoing.Store(nil)
	if m.tell(StepBegin, moveRecord{kind: recordBegin}) != yes {
		return errRefused
	}
	if err := m.copy(); err != nil {
		m.resume()
		pl.node.askLeader(to, moveRecord{kind: recordDrop, move: m.move})
		return err
	}
	return m.handOver()
}

// numberEpoch gives the move an epoch above that of each of its shards, and reports whether the source has them.
func (m *mover) numberEpoch(h *holding) bool {
	for i := range m.shards.All() {
		m.epoch = max(m.epoch, h.last[i].to.epoch+1)
	}
	return h.stored.Covers(m.shards)
}

func (m *mover) reach(step MoveStep) {
	if moving := m.source.node.options.Seams.Moving; moving != nil {
		moving(step)
	}
}

func (m *mover) tell(step MoveStep, r moveRecord) answer {
	m.reach(step)
	r.move = m.move
	return m.source.node.askLeader(m.to, r)
}

// copy returns once the shards are paused, and the target's log has all that they hold.
func (m *mover) copy() error {
	const pauseWithin = 30 * time.Second // the target takes no snapshot until the move is over
	walk := snapshot.NewWalk([]*store.Store{m.placement.tenant.Store}, func(*store.Store) store.Shards { return m.shards }, false)
	walk.FlushesFirst = true
	m.walk.Store(walk)
	defer m.walk.Store(nil)
	ctx, cancel := context.WithCancel(m.leading)
	defer cancel()
	var firstTry time.Time
	return walk.Run(ctx, m.sendPiece, func(whole func() bool) bool {
		if firstTry.IsZero() {
			firstTry = time.Now()
		}
		if m.pause(whole) {
			return true
		}
		if time.Since(firstTry) > pauseWithin {
			cancel()
		}
		time.Sleep(time.Millisecond)
		return false
	})
}

func (m *mover) sendPiece(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if m.tell(StepPiece, moveRecord{kind: recordPiece, sequence: m.pieces, data: data}) != yes {
		return errRefused
	}
	m.pieces++
	if !m.source.node.partitions[m.to].hasReplica() { // or else that counts them
		m.placement.copiedBytes.Add(int64(len(data)))
	}
	return nil
}

// follow is given each of the source's transactions. m may be nil.
func (m *mover) follow(s *store.Store, locked store.Shards, changes []store.Change) {
	if m == nil || s != m.placement.tenant.Store || locked&m.shards == 0 {
		return
	}
	if walk := m.walk.Load(); walk != nil {
		walk.Follow(s, locked, changes)
	}
}

// lags reports whether a tenant's writes to the source must wait for the move. m may be nil.
func (m *mover) lags(t *tenant.Tenant) bool {
	if m == nil || t != m.placement.tenant {
		return false
	}
	walk := m.walk.Load()
	return walk != nil && walk.Lags() || m.urgent && t.RoomIn(m.shards) < t.SizeOf(store.AllShards)/store.ShardCount
}

// pause stops serving the shards, if the copy is whole and nothing of several transactions is using them.
func (m *mover) pause(whole func() bool) (paused bool) {
	const patience = 20 * time.Millisecond
	pl, t, n := m.placement, m.placement.tenant, m.source.node
	m.reach(StepPause)
	// A planned transfer of the source's leadership waits until the shards are handed over.
	release, err := m.source.commandGate.hold()
	if err != nil {
		return false
	}
	defer func() {
		if !paused {
			release()
		}
	}()
	if !pl.timerGate.drain(n, patience) {
		return false
	}
	defer pl.timerGate.resume()
	if !pl.commandGate.drain(n, patience) {
		return false
	}
	defer pl.commandGate.resume()
	tx := t.NewTx(tenant.Background{Clock: n.engine.Clock})
	if tx.Lock(m.shards) != nil {
		return false
	}
	if paused = whole(); paused {
		m.walk.Store(nil)
		pl.paused.Store(uint32(m.shards))
		n.engine.Tenants.RefreshRole(t)
	}
	tx.Unlock()
	if !paused {
		return false
	}
	m.resume = func() {
		pl.paused.Store(0)
		n.engine.Tenants.RefreshRole(t)
		release()
	}
	m.pausedAt, m.uncovered = time.Now(), m.source.granter.uncover(m.tenant)
	t.StopServing(m.shards)
	return true
}

func (m *mover) handOver() error {
	n := m.source.node
	m.carryOver()
	_ = m.uncovered.Wait() // it cannot fail
	m.reach(StepRelease)
	if err := m.source.propose(m.leading, moveRecord{kind: recordRelease, move: m.move}); err != nil {
		<-m.leading.Done() // the release may yet commit, and only the next leader will know
		m.resume()
		return err
	}
	m.resume()
	n.await(time.Second, func() bool { return m.tell(StepTake, moveRecord{kind: recordTake}) == yes }) // or else the target asks
	m.report(time.Since(m.pausedAt))
	return nil
}

// report tells the tenant too, since no command's own time shows that it waited for the handover.
func (m *mover) report(paused time.Duration) {
	t := m.placement.tenant
	m.source.node.options.Logger.Info("moved shards", "tenant", t.Name, "shards", m.shards.Len(), "from", m.from, "to", m.to, "paused", paused)
	if options := t.Options(); 0 <= options.SlowAfter && options.SlowAfter <= paused {
		words := strings.Fields(fmt.Sprintf("(move) shards %d from %d to %d", m.shards.Len(), m.from, m.to))
		t.Slowlog.Add(tenant.SlowCommand{At: time.Now(), Took: paused, Words: words}, options.SlowlogLength)
	}
}
