package command

import (
	"bytes"
	"sync/atomic"
	"time"

	"gridis/resp"
	"gridis/store"
	"gridis/tenant"
)

const (
	maxBatch      = 64  // requests, and keys, whose cache misses overlap
	maxPlaces     = 256 // the request that fills a batch may bring many keys
	flushBytes    = 64 << 10
	maxQueueBytes = 1 << 30 // of commands in one MULTI
)

// Workspace is the memory that Feed needs, kept apart so that idle clients hold none.
type Workspace struct {
	stripe  int
	words   [][]byte
	batch   []pending
	places  []store.Place
	reply   resp.Writer
	parcels []parcel
	sealed  int // bytes of reply that parcels cover
	meter   meter

	// In a cluster.
	next         int       // in batch, after the request under way
	answered     int       // requests of the batch that other members have run, and whose replies are yet to be written
	waitingSince time.Time // for a leader
}

var workspaces atomic.Int32

// NewWorkspace returns a workspace for one goroutine at a time.
func NewWorkspace() *Workspace {
	return &Workspace{stripe: int(workspaces.Add(1) & 0xffff), places: make([]store.Place, 0, maxPlaces)}
}

// pending is a request that has been parsed and not yet run.
type pending struct {
	Request
	err    error
	shards store.Shards
	places []store.Place // of its first keys
	order  *order        // if another member has run it
}

// Feed runs the requests that data completes. It may wait, after Transport.HandOver.
//
// A pipeline is taken in batches: parse and hash them all, prefetch what they
// will read, then run each in turn. Replies leave together at the end.
func (cl *Client) Feed(w *Workspace, data []byte) {
	if cl.closing || !cl.outbox.begin() {
		return
	}
	cl.work, cl.handedOver = w, false
	w.reply.Protocol, w.waitingSince = cl.protocol, time.Time{}
	w.meter.start(len(data))
	cl.parser.Feed(data)
	for more := true; more && !cl.closing; {
		var err error
		more, err = cl.parseBatch()
		cl.runBatch()
		if err != nil && !cl.closing {
			cl.fail(nil, err, &w.reply)
			cl.sealReply()
			cl.closing = true
		}
		if more {
			host{cl}.Pace()
		}
	}
	cl.parser.Suspend()
	cl.settleMeter()
	cl.flush(true)
	cl.awaitCommits(len(data))
	if cl.closing {
		cl.outbox.finish()
	}
	if cap(w.words) > 8*maxWindow {
		w.words, w.batch = nil, nil
	}
	cl.work, cl.call.Words, cl.call.Args = nil, nil, nil
}

// parseBatch reports whether there may be more requests after these.
func (cl *Client) parseBatch() (more bool, err error) {
	w := cl.work
	w.words, w.batch, w.places, w.answered = w.words[:0], w.batch[:0], w.places[:0], 0
	// A trip to another member costs far more than a cache miss.
	wide := cl.engine.Cluster != nil && cl.tenant.Store.Led() != store.AllShards && cl.tenant.Near() == nil
	limits := resp.Limits{BulkBytes: cl.engine.Settings().MaxBulkBytes, Unauthenticated: !cl.loggedIn}
	for cl.parser.Buffered() > 0 {
		start := len(w.words)
		if w.words, err = cl.parser.Next(w.words, limits); len(w.words) == start {
			return false, err
		}
		w.batch = append(w.batch, pending{})
		p := &w.batch[len(w.batch)-1]
		if p.Request, p.err = cl.engine.Table.Resolve(w.words[start:]); p.err == nil {
			cl.place(p)
		}
		full := len(w.batch) == maxWindow || !wide && (len(w.batch) == maxBatch || len(w.places) >= maxBatch)
		// A login changes both the limits and where keys belong.
		if full || !cl.loggedIn || p.Spec != nil && p.Spec.Is(NoAuth) {
			break
		}
	}
	return cl.parser.Buffered() > 0, nil
}

func (cl *Client) place(p *pending) {
	w, start := cl.work, len(cl.work.places)
	for key := range p.Spec.KeysIn(p.Args()) {
		place := cl.tenant.Store.Place(key)
		if p.shards |= place.Shard(); len(w.places) < maxPlaces {
			w.places = append(w.places, place)
		}
	}
	p.places = w.places[start:]
	if p.Spec.Scope == ScopeTenant {
		p.shards = store.AllShards
	} else if p.Spec.Scope != ScopeKeys {
		p.shards = 0
	}
}

func (cl *Client) runBatch() {
	w := cl.work
	if len(w.places) > 1 && cl.loggedIn {
		data := cl.tenant.Store
		if cache := cl.tenant.Near(); cache != nil {
			data = cache.Store
		}
		data.Prefetch(cl.tx.DB(), w.places)
	}
	for w.next = 0; w.next < len(w.batch) && !cl.closing; {
		w.next++
		cl.execute(&w.batch[w.next-1])
		if cl.Replies != AllReplies {
			cl.muteReply(cl.last)
		}
		if cl.caching > 0 && cl.Multi == nil {
			cl.caching--
		}
		cl.sealReply()
		// A push must not get ahead of a reply that another member gave before it.
		if (w.reply.Len() >= flushBytes || cl.outbox.disturbed.Load()) && w.answered == 0 {
			cl.flush(false)
			cl.awaitRoom()
		}
	}
}

func (cl *Client) execute(p *pending) {
	if cl.last = p.Spec; p.order != nil {
		cl.adopt(p.Spec, p.order)
		cl.work.answered--
		p.order = nil
		return
	}
	err := cl.admit(p)
	if err == nil && cl.Direct {
		err = cl.redirect(p.Request)
	}
	switch {
	case err != nil:
	case cl.Multi != nil && !p.Spec.Is(Immediate):
		err = cl.enqueue(p.Request)
	case cl.engine.Cluster != nil:
		err = cl.route(p)
	case p.Spec.Is(Loading):
		cl.tx.Serves = 0
		err = cl.run(p)
	default:
		cl.tx.Serves = store.AllShards
		err = cl.run(p)
	}
	if err != nil {
		cl.refuse(p.Spec, err)
	}
}

// run locks, invokes and commits. It returns an error only if it has not replied.
func (cl *Client) run(p *pending) error {
	tx := cl.tx
	if err := tx.Lock(p.shards); err != nil {
		return err
	}
	err := cl.call.invoke(p.Request, &cl.work.reply, p.places)
	cl.awaited = cl.awaited.Later(tx.Commit())
	tx.Unlock()
	if cl.running = nil; err == tenant.ErrStandby {
		cl.awaited = nil
		return err
	}
	return nil
}

func (cl *Client) enqueue(r Request) error {
	const wordBytes = 32
	multi := cl.Multi
	if r.Spec.Is(NoMulti) {
		return resp.Error("ERR Command not allowed inside a transaction")
	}
	words := make([][]byte, len(r.Words))
	for i, word := range r.Words {
		if multi.Bytes += wordBytes + len(word); multi.Bytes > maxQueueBytes {
			return resp.Error("ERR the transaction's commands are larger than 1 GB")
		}
		words[i] = bytes.Clone(word)
	}
	if !multi.Refused {
		multi.Queue = append(multi.Queue, Request{r.Spec, words})
	}
	cl.work.reply.Status("QUEUED")
	return nil
}

// commit ends the client's transaction, and makes the reply being written wait for it.
func (cl *Client) commit() { cl.awaited = cl.awaited.Later(cl.tx.Commit()) }
