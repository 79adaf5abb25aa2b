package route

import (
	"slices"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/near"
)

// This file answers reads from the near cache, by running their own handlers on its copy of the entry.

// Prefetch implements engine.Router.
func (rt *router) Prefetch() {
	if cache := rt.x.Tenant.Near(); cache != nil {
		rt.x.Prefetch(cache.Store)
	} else if data := rt.x.Tenant.Store; data.Led() != 0 {
		rt.x.Prefetch(data)
	}
}

// cacheFor returns the near cache, if the request is one that it can answer. A client that tracks keys has a cache of its own.
func (rt *router) cacheFor(r *engine.Request) *near.Cache {
	x := rt.x
	cache := x.Tenant.Near()
	if cache == nil || !readsOneKey(r.Spec) && !readsEachKey(r.Spec) || x.Tracker() != nil || x.Direct {
		return nil
	}
	if keysets := &x.Tenant.Keysets; keysets.RenewsOnRead() && slices.ContainsFunc(keysOf(r), keysets.Renews) {
		return nil
	}
	return cache
}

// readsEachKey reports whether a command's reply has an item for each of its keys, which follows from that entry alone.
func readsEachKey(s *command.Spec) bool { return s.Is(command.ReadOnly) && s.Merge == command.ByKey }

// keysOf is for a command that the near cache can answer.
func keysOf(r *engine.Request) [][]byte {
	first, end, _ := r.Spec.Keys[0].In(r.Args())
	return r.Args()[first:end]
}

// readsOneKey reports whether a command's reply follows from the entry that its first argument names.
func readsOneKey(s *command.Spec) bool {
	return s.Is(command.ReadOnly) && !s.Is(command.Random|command.Blocking|command.NoTouch) && s.Scope == command.ScopeKeys &&
		len(s.Keys) == 1 && s.Keys[0].First == 0 && s.Keys[0].Last == 0 && !s.HasMovableKeys() && s.NameWords() == 1
}

// wantsFill reports whether the leader should send the entry along with its reply.
func (rt *router) wantsFill(r *engine.Request) bool {
	cache := rt.cacheFor(r)
	return cache != nil && readsOneKey(r.Spec) && cache.Leased(r.KeyShards, rt.x.LastReading())
}

// readNear answers the request from the near cache if it can, and reports whether it has.
func (rt *router) readNear(r *engine.Request) bool {
	x, cache := rt.x, rt.cacheFor(r)
	if cache == nil || !rt.nearIsCurrent() {
		return false
	}
	if rt.nearTx == nil || rt.nearTx.Store() != cache.Store {
		rt.nearTx = &tenant.Tx{Tx: x.NewTx(cache.Store)}
	}
	tx := rt.nearTx
	tx.Select(x.DB())
	isUse := !x.NoTouch && x.Tenant.Store.Policy() != store.NoEviction
	if !cache.Enter(tx.Tx, keysOf(r), r.KeyShards, r.Places, x.LastReading(), isUse) {
		return false
	}
	defer tx.Tx.Unlock()
	x.ExecuteOnCopy(r, tx)
	return true
}

func (rt *router) fillNear(fr *forwardedRequest) {
	if cache := rt.x.Tenant.Near(); cache != nil && len(fr.output) > 0 {
		cache.Fill(fr.ticket, fr.key, fr.output)
	}
}

// fillEach follows a read of several keys that the near cache could not answer. It fetches those that exist, for the next time.
func (rt *router) fillEach(r *engine.Request) {
	x, cache := rt.x, rt.cacheFor(r)
	if cache == nil || !readsEachKey(r.Spec) || x.Streamed() {
		return
	}
	d, _ := divide(r.Request) // it has run
	head, items, _ := resp.NextToken(x.Workspace().Reply.Bytes()[x.Workspace().ReplyStart:])
	var fills []*forwardedRequest
	for _, key := range keysOf(r)[:min(max(head.Elements(), 0), maxWindow)] {
		var item resp.Value
		item, items, _ = resp.NextValue(items)
		shard := store.ShardOf(key)
		if member := rt.leaderOf(shard); member != 0 && !item.IsNull() && cache.Lacks(x.DB(), key, x.LastReading()) {
			words := slices.Concat(d.prefix, [][]byte{key}, d.suffix)
			request := request{destination: destination{atLeader, shard, engine.AnySlot}, words: words, fill: true, onlyFills: true}
			fills = append(fills, &forwardedRequest{request: request, member: member, key: key, ticket: cache.Miss(x.DB(), key)})
		}
	}
	rt.exchange(fills, batchHeader{})
	for _, fr := range fills {
		if fr.outcome == answered {
			rt.fillNear(fr)
		}
	}
}

// copyForNear returns the entry that the session has just read, or nil.
func (s *remoteSession) copyForNear(r *engine.Request) (entry []byte) {
	// If the shard cannot be had, the cache just goes without.
	_ = s.Transact(r, func(tx *store.Tx) { entry = near.Copy(tx.Peek(tx.DB(), keysOf(r)[0])) })
	return entry
}
