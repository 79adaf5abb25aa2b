package route

import (
	"cmp"
	"slices"

	"gridis/command"
	"gridis/engine"
	"gridis/store"
	"gridis/tenant/fence"
)

// This file takes each command of a transaction to the members that have its keys.

// RunAcross implements engine.Router.
func (rt *router) RunAcross(whole *engine.Share, need fence.Footprint) error {
	t := rt.txn
	owners, err := t.owners(need.Shards())
	switch {
	case err != nil:
		return err
	case len(owners) == 1 && whole.Spec.Scope != command.ScopeComputed:
		a, err := t.run(owners[0], whole, task{words: whole.Words}, need)
		return cmp.Or(err, a.conclude(whole))
	case whole.Spec.Merge != command.NoMerge:
		return t.undoably(func() error { return t.split(whole, need, owners) })
	}
	return t.borrow(whole, need)
}

// run has a member do its share of a command. An error says that the try has stopped; that of the task is in the answer.
func (t *transaction) run(o owner, whole *engine.Share, k task, need fence.Footprint) (answer, error) {
	x, p := t.rt.x, o.participant
	k.shards, k.protocol = o.shards, whole.Reply.Protocol
	k.nested, k.retried, k.caching = whole.Nested, whole.Retried, x.HasCachingException()
	a, err := t.reach(p, step{need: need.In(o.shards), task: &k})
	if err != nil {
		return a, err
	}
	if whole.Spec.Is(command.Watches) && a.failure == "" {
		t.rt.noteWatch(command.Request{Spec: whole.Spec, Words: k.words})
	}
	if a.unchecked {
		t.setUnchecked(t.unchecked | o.shards)
	}
	if p != t.self {
		before := p.progress
		x.Tx().OnUndo(0, func() { p.progress = before }) // the branch hears of that with its next step
		p.progress = progress{before.shares + 1, before.written | a.written, before.clears || a.clears}
		x.Tx().Borrow(len(a.reply) + len(a.output))
	}
	return a, nil
}

func (t *transaction) setUnchecked(shards store.Shards) {
	before := t.unchecked
	t.rt.x.Tx().OnUndo(0, func() { t.unchecked = before })
	t.unchecked = shards
}

// TakeUnchecked implements engine.Router.
func (rt *router) TakeUnchecked() store.Shards {
	shards := rt.txn.unchecked
	if shards != 0 {
		rt.txn.setUnchecked(0)
	}
	return shards
}

// conclude gives a command the outcome of its handler.
func (a *answer) conclude(whole *engine.Share) error {
	if a.failure != "" {
		return a.failure
	}
	whole.Reply.Raw(a.reply)
	whole.Wait, whole.Pinned = a.wait, a.pinned
	return nil
}

// undoably leaves nothing, on any member, of work that fails.
func (t *transaction) undoably(work func() error) error {
	return t.rt.x.Tx().Try(work)
}

// split gives each member its own keys, and merges the replies.
func (t *transaction) split(whole *engine.Share, need fence.Footprint, owners []owner) error {
	d, err := divide(whole.Request)
	if err != nil {
		return err
	}
	var replies []partialReply
	var waits []*command.Wait
	for _, o := range owners {
		a, err := t.run(o, whole, task{words: d.wordsFor(o.shards)}, need)
		switch {
		case err != nil:
			return err
		case a.failure != "":
			return a.failure
		case a.pinned != nil:
			d.pin(o.shards, a.pinned)
			whole.Pinned = d.wordsFor(store.AllShards)
		}
		replies, waits = append(replies, partialReply{o.shards, a.reply}), append(waits, a.wait)
	}
	d.merge(whole.Reply, replies)
	if !slices.Contains(waits, nil) {
		whole.Wait = waits[0]
		for _, w := range waits[1:] {
			whole.Wait.Keys = slices.Concat(whole.Wait.Keys, w.Keys)
		}
	}
	return nil
}

// scatter is Scatter within a transaction.
func (t *transaction) scatter(r command.Request, scattered command.Task) (results [][]byte, err error) {
	owners, err := t.owners(scattered.Needs.Shards())
	if err != nil {
		return nil, err
	}
	k := task{words: r.Words, part: scattered.Part, input: scattered.Input}
	if k.part != "" {
		k.kind = runPart
	}
	whole := &engine.Share{Request: r, Reply: t.rt.x.Reply(), Nested: true}
	err = t.undoably(func() error {
		for _, o := range owners {
			a, err := t.run(o, whole, k, scattered.Needs)
			switch {
			case err != nil:
				return err
			case a.failure != "":
				return a.failure
			case k.kind == runPart:
				results = append(results, a.output)
			default:
				results = append(results, a.reply)
			}
		}
		return nil
	})
	return results, err
}
