package route

import (
	"gridis/cluster/txn"
	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant/intent"
)

// A branch does the steps of a caller's transactions on one member: the caller's own, or that of a remoteSession.
type branch struct {
	*txn.Branch
	rt *router
}

func (rt *router) ownBranch() branch {
	if rt.branch == nil {
		rt.branch = txn.NewBranch(rt.x.Tx())
	}
	return branch{rt.branch, rt}
}

// perform never waits for a log. The answer's vote counts only if the commit succeeds.
func (b branch) perform(s *step) (a answer, commit *store.Commit) {
	b.Keep(s.keep)
	switch s.kind {
	case stepReach:
		return b.reach(s), nil
	case stepCommit:
		return b.commitAlone(intent.DecodeChanges(s.messages))
	case stepProtocol:
		return b.act(s)
	case stepRollback:
		b.Rollback()
	case stepLeave:
		b.Leave()
	}
	return a, nil
}

func (b branch) reach(s *step) (a answer) {
	var err error
	if s.opens {
		b.Age, b.Prepares, b.OnlyReads = s.age, s.writes, !s.writes
		err = b.Open(s.need, s.latches, s.waiting)
	} else {
		err = b.Reach(s.need, s.latches)
	}
	if err != nil {
		return hinderedBy(err)
	}
	tx, before := b.rt.x.Tx(), b.rt.x.Tx().Recorded()
	if s.watch.id != 0 {
		b.rt.resumeWatch(s.watch, tx.RequireLeader)
	}
	a.dirty = s.checksWatch && b.rt.x.Watcher.IsDirty(tx.Tx)
	var k task
	if s.task != nil {
		k = *s.task
		a = b.run(&k)
	}
	if a.hindrance != unhindered {
		return a
	}
	if k.kind != adoptChanges { // the host has told of those
		a.messages = intent.AppendChanges(nil, tx.TakeMessages(before))
	}
	if k.kind == runOnCopies {
		a.changes = takeChangesToCopies(tx.Tx, before, k.shards)
	}
	a.written, a.clears = b.Written(before)
	a.cached = b.isCached(a.written)
	a.unchecked = tx.Tenant().Keysets.Unchecked(tx.Tx)
	return a
}

func (b branch) run(k *task) (a answer) {
	x := b.rt.x
	r, err := x.Engine.Table.Resolve(k.words)
	if err != nil {
		return hinderedBy(err) // the coordinator is of another version
	}
	if b.rt.txn == nil { // the coordinator's own savepoints cover its own branch
		b.BeginShare()
		x.SetCachingException(k.caching)
	}
	share := engine.Share{
		Request: r, Shards: k.shards, Reply: &resp.Writer{Protocol: k.protocol},
		Nested: k.nested, Retried: k.retried, HasCopies: k.kind == runOnCopies,
	}
	refusal, failure := x.RunShare(&share, func(c *command.Call) (err error) {
		a.output, err = k.run(c)
		return err
	})
	switch {
	case refusal != nil:
		return answer{hindrance: refused, failure: refusal.Reply, dataBytes: refusal.DataBytes}
	case failure != nil:
		a.failure = command.ReplyFor(failure)
	case k.kind == runHandler || k.kind == runOnCopies:
		a.reply, a.wait, a.pinned = share.Reply.Bytes(), share.Wait, share.Pinned
	}
	return a
}

func (k *task) run(c *command.Call) (output []byte, err error) {
	switch k.kind {
	case runPart:
		return command.FindPart(k.part).Run(c, k.input, k.shards)
	case lendKeys:
		return lend(c.Tx, k.input)
	case runOnCopies:
		return runWithCopies(c, k.input)
	case adoptChanges:
		adopt(c.Tx, k.input)
		return nil, nil
	default:
		return nil, c.Spec.Run(c)
	}
}

func (b branch) commitAlone(messages []store.Change) (a answer, commit *store.Commit) {
	tx := b.rt.x.Tx()
	// The coordinator's map may be out of date.
	if written, _ := b.Written(0); written != 0 && tx.Store().Spans(tx.RequireLeader) {
		b.Leave()
		return a, nil
	}
	tx.EmitAll(messages)
	a.vote.Outcome = txn.Succeeded
	return a, b.commitWhole()
}

func (b branch) act(s *step) (a answer, commit *store.Commit) {
	done, events := true, &b.rt.x.Tenant.Journals.IDs
	events.Passed(s.votes.LastEvent)
	switch s.action {
	case txn.Invalidate:
		commit = b.invalidate()
	case txn.Prepare:
		a.vote, commit = b.Prepare(s.decider.ID, s.decider.Shard)
	case txn.Decide:
		commit, done = b.Decide(s.decider, s.votes, intent.DecodeChanges(s.messages))
	case txn.Apply:
		commit = b.Apply()
	case txn.Abort:
		b.Abort()
	}
	a.vote.LastEvent = events.Last()
	if done {
		a.vote.Outcome = txn.Succeeded
	}
	return a, commit
}
