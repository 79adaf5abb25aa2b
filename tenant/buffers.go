package tenant

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"gridis/internal/share"
	"gridis/resp"
	"gridis/store"
)

// This file accounts for the memory that a tenant's clients hold, as against its data.
//
// Clients first draw on the tenant's share of maxmemory-clients. Beyond that they borrow the room that its
// data leaves, which then counts as used. What can be refused is refused when both have run out. What cannot,
// such as a message for a subscriber, closes the clients that hold the most.

// ErrClientMemory refuses a request for what it would hold: a reply, a working set, or something that lasts as long as its connection.
const ErrClientMemory resp.Error = "OOM the request needs more memory than this tenant's clients have left (maxmemory-clients)"

// Use is what a client holds memory for.
type Use uint8

// The uses.
const (
	Input     Use = iota // requests that have yet to run, also those in MULTI
	Output               // replies and messages that have yet to leave
	Listening            // subscriptions, watches and tracked prefixes
	Working              // a running command's reply, working set and undo log, and Lua's values
	Uses
)

// Buffers is the memory that one caller holds. It is safe for concurrent use.
type Buffers struct {
	// Evict closes the caller's connection, and reports whether it has. It is nil if there is none, and must be set before any use.
	Evict func() bool

	mu      sync.Mutex // comes before that of the tenant's clients
	tenant  *Tenant
	held    [Uses]atomic.Int64
	total   atomic.Int64
	evicted atomic.Bool
}

// clients is the Buffers of a tenant, summed.
type clients struct {
	shared   *shared
	share    share.Share
	borrowed atomic.Int64 // of the room for data
	excess   atomic.Int64 // beyond a maxmemory-clients that has been set, under which nothing is borrowed

	mu      sync.Mutex
	held    [Uses]int64
	holders map[*Buffers]struct{}
}

// Enter moves what the caller holds to a tenant, or with nil gives it all back for good.
func (b *Buffers) Enter(t *Tenant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var held [Uses]int64
	for use := range Uses {
		held[use] = b.held[use].Load()
		b.add(use, -held[use])
	}
	b.tenant = t
	for use := range Uses {
		b.add(use, held[use])
	}
}

// Bytes is the sum over the uses.
func (b *Buffers) Bytes() int64 { return b.total.Load() }

// Of is what the caller holds for one use.
func (b *Buffers) Of(use Use) int64 { return b.held[use].Load() }

// Add counts memory that the caller has whether or not there is room, or has freed if bytes is negative.
func (b *Buffers) Add(use Use, bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.add(use, bytes)
}

func (b *Buffers) add(use Use, bytes int64) {
	if b.tenant != nil && bytes != 0 {
		b.held[use].Add(bytes)
		b.tenant.addToClients(b, use, bytes)
	}
}

// Take is Add for memory that the caller can do without. If need be it closes clients that
// hold more than the caller then would. It must not be called under an outbox's lock.
func (b *Buffers) Take(use Use, bytes int64) bool {
	t := b.Tenant()
	if t != nil && !t.ClientsMayTake(bytes) && !t.evictClients(t.withMargin(bytes), b.Bytes()+bytes) {
		return false
	}
	b.Add(use, bytes)
	return true
}

// ClientsMayTake reports whether Take would need to close no client.
func (t *Tenant) ClientsMayTake(bytes int64) bool {
	return bytes <= 0 || t.ClientRoom() >= t.withMargin(bytes)
}

// withMargin leaves some room for what cannot be refused, or the next reply would close a client.
func (t *Tenant) withMargin(bytes int64) int64 { return bytes + t.clients.total()/16 }

// grain keeps a caller that holds little from paying for the accounts.
const grain = 2 << 10

// Set is Add for a use that one goroutine at a time measures whole. It reports whether that has grown.
func (b *Buffers) Set(use Use, bytes int) (grown bool) {
	change := int64(bytes)&^(grain-1) - b.held[use].Load()
	if change != 0 {
		b.Add(use, change)
	}
	return change > 0
}

// TrySet is to Set as Take is to Add.
func (b *Buffers) TrySet(use Use, bytes int) bool {
	change := int64(bytes)&^(grain-1) - b.held[use].Load()
	return change == 0 || b.Take(use, change)
}

// Tenant is what Enter was given.
func (b *Buffers) Tenant() *Tenant {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tenant
}

// Settle follows an Add. If the tenant's clients hold too much, it closes those that hold
// the most, which may include the caller. It must not be called under an outbox's lock.
func (b *Buffers) Settle() {
	if t := b.Tenant(); t != nil && t.ClientRoom() < 0 {
		t.evictClients(0, 0)
	}
}

// Crowded reports whether the tenant's clients hold more than they have left, so that those who can wait should.
func (b *Buffers) Crowded() bool {
	t := b.Tenant()
	return t != nil && t.ClientRoom() < t.clients.total()
}

func (c *clients) total() int64 { return c.share.Used() + c.borrowed.Load() + c.excess.Load() }

func (t *Tenant) addToClients(b *Buffers, use Use, bytes int64) {
	c := &t.clients
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[use] += bytes
	if b.total.Add(bytes) == 0 {
		delete(c.holders, b)
	} else {
		c.holders[b] = struct{}{}
	}
	// What does not fit in the share is kept out of its pool, so that no other tenant is the worse for it.
	total := c.total() + bytes
	shared := min(total, c.share.Used()+max(t.sharedClientRoom(), 0))
	c.share.Add(shared - c.share.Used())
	beyond, other := &c.borrowed, &c.excess
	if !t.lendsToClients() {
		beyond, other = other, beyond
	}
	beyond.Store(total - shared)
	other.Store(0)
}

func (t *Tenant) lendsToClients() bool { return t.clients.shared.clientBytes.Load() == 0 }

func (t *Tenant) sharedClientRoom() int64 {
	room := t.clients.share.Room()
	if own := clientAllowance(t.MaxMemory()); own != 0 && t.lendsToClients() {
		return min(room, own-t.clients.share.Used())
	}
	return room
}

// ClientRoom is how much more the tenant's clients may hold. It is negative if they hold too much.
func (t *Tenant) ClientRoom() int64 {
	room := max(t.sharedClientRoom(), 0)
	if !t.lendsToClients() || t.MaxMemory() == 0 {
		return room - t.clients.excess.Load() - t.clients.borrowed.Load()
	}
	// A tenant is often a little over its limit, which is no fault of its clients. One that evicts soon has room again.
	hoverBytes := int64(1 << 20)
	if t.Store.Policy() != store.NoEviction {
		hoverBytes = t.Slack() * 3 / 2 // its writes may have taken all the Slack
	}
	unused := t.roomHere()
	if t.cluster() != nil {
		unused = min(unused, t.Allowance()-t.UsedMemory())
	}
	return room + max(unused+hoverBytes, -t.clients.borrowed.Load())
}

// ClientBytes is what the tenant's clients hold, by use.
func (t *Tenant) ClientBytes() [Uses]int64 {
	t.clients.mu.Lock()
	defer t.clients.mu.Unlock()
	return t.clients.held
}

// evictClients closes clients that hold more than sparedBytes, largest first, until there will be room for so
// many bytes. If that cannot be enough for a request that can be refused instead, it closes none.
func (t *Tenant) evictClients(bytes, sparedBytes int64) (enough bool) {
	type holding struct {
		*Buffers
		bytes int64
	}
	t.clients.mu.Lock()
	holders := slices.Collect(maps.Keys(t.clients.holders))
	t.clients.mu.Unlock()
	var candidates []holding
	var available int64
	lacking := bytes - t.ClientRoom()
	for _, b := range holders {
		switch held := b.Bytes(); {
		case b.evicted.Load():
			lacking -= held // it is on its way out
		case b.Evict != nil && held > sparedBytes:
			candidates, available = append(candidates, holding{b, held}), available+held
		}
	}
	if lacking <= 0 || bytes > 0 && available < lacking {
		return lacking <= 0
	}
	slices.SortFunc(candidates, func(a, b holding) int { return cmp.Compare(b.bytes, a.bytes) })
	// It goes a little further than it must, so that many small clients are not sorted anew for each one.
	margin := t.clients.total() / 16
	for i := 0; i < len(candidates) && lacking+margin > 0; i++ {
		if h := candidates[i]; h.Evict() {
			h.evicted.Store(true)
			lacking -= h.bytes
			t.Stats.Update(0, func(totals *Totals) { totals.EvictedClients++ })
		}
	}
	return lacking <= 0
}

// NewHolding returns a function that counts memory which is held for the tenant's clients, but by none of their connections.
// It is for one goroutine at a time, reports false if there is no room, and must last be given 0.
func (t *Tenant) NewHolding() func(bytes int) bool {
	b := new(Buffers)
	b.Enter(t)
	return func(bytes int) bool { return b.TrySet(Output, bytes) }
}
