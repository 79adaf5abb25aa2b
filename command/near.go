package command

import (
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/near"
)

// This file answers reads from the near cache, by running their own handlers on its copy of the entry.

// nearFor returns the cache, if the request is one that it can answer. A client that tracks keys has a cache of its own.
func (cl *Client) nearFor(p *pending) *near.Cache {
	cache, s := cl.tenant.Near(), p.Spec
	if cache == nil || !s.Is(ReadOnly) || s.Is(Random|Blocking|NoTouch) || s.Scope != ScopeKeys || cl.tracking != nil || cl.Direct {
		return nil
	}
	if len(s.Keys) != 1 || s.Keys[0].First != 0 || s.Keys[0].Last != 0 || s.HasMovableKeys() || s.nameWords != 1 {
		return nil
	}
	if keysets := &cl.tenant.Keysets; keysets.RenewsOnRead() && keysets.Renews(p.Args()[0]) {
		return nil
	}
	return cache
}

func (cl *Client) wantsFill(p *pending) bool {
	cache := cl.nearFor(p)
	return cache != nil && cache.Leased(p.shards, cl.work.meter.now())
}

// readNear reports whether it has answered the request.
func (cl *Client) readNear(p *pending) bool {
	cache := cl.nearFor(p)
	if cache == nil || !cl.nearIsCurrent() {
		return false
	}
	if cl.nearTx == nil || cl.nearTx.Store() != cache.Store {
		cl.nearTx = &tenant.Tx{Tx: cache.Store.NewTx(host{cl})}
	}
	own, tx := cl.tx, cl.nearTx
	tx.Select(own.DB())
	if !cache.Enter(tx.Tx, p.Args()[0], p.shards, p.places, cl.work.meter.now()) {
		return false
	}
	cl.tx = tx
	_ = cl.call.invoke(p.Request, &cl.work.reply, p.places) // the error is in the reply
	cl.tx, cl.running = own, nil
	tx.Tx.Unlock()
	return true
}

// nearIsCurrent reports whether the cache has heard of all the writes that the client has made, or seen, on this member.
func (cl *Client) nearIsCurrent() bool {
	if cl.unsettled == nil {
		return true
	}
	if settled, _ := cl.unsettled.Outcome(); !settled {
		return false
	}
	// They may have waited out a lease that, by the clock as last read, still holds.
	cl.unsettled = nil
	cl.settleMeter()
	return true
}

func (cl *Client) fillNear(o *order) {
	if cache := cl.tenant.Near(); cache != nil && len(o.entry) > 0 {
		cache.Fill(o.ticket, o.words[1], o.entry)
	}
}

// copyForNear returns the entry that a shadow has just read, or nil.
func (cl *Client) copyForNear(p *pending) (entry []byte) {
	key := p.Args()[0]
	if cl.tx.Lock(store.ShardOf(key)) == nil {
		entry = near.Copy(cl.tx.Peek(cl.tx.DB(), key))
		cl.commit()
		cl.tx.Unlock()
	}
	return entry
}
