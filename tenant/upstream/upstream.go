// Package upstream is what a tenant knows of the Redis that it follows. Package replica does the following.
package upstream

import (
	"crypto/rand"
	"iter"
	"sync/atomic"

	"gridis/store"
	"gridis/store/codec"
)

// Sort is that of the one definition, which is also its name.
const Sort = "upstream"

// Source is the server to follow. Once shared it is never changed.
type Source struct {
	// Address is "" for a tenant that has stopped following.
	Address        string
	User, Password string
	TLS            bool
	// BySettings says that masteruser, masterauth and tls-replication apply, where they are set.
	BySettings bool
	// Term is the same for as long as the tenant has taken no writes of its own, so that an offset from within it still holds.
	Term string
	// Order differs with each command to follow, even of the same server.
	Order string
}

// Upstream implements store.Definitions. It is safe for concurrent use, and a change needs every shard.
type Upstream struct {
	// Changed is called after each change. It must be set before any.
	Changed func()

	source atomic.Pointer[Source]
	status atomic.Pointer[report]
}

// Source is nil unless the tenant follows one.
func (u *Upstream) Source() *Source {
	if s := u.source.Load(); s != nil && s.Address != "" {
		return s
	}
	return nil
}

// HasFollowed reports whether the tenant has ever been told to follow a server.
func (u *Upstream) HasFollowed() bool { return u.source.Load() != nil }

// Follow makes the tenant a copy of a source, whose Term and Order it fills in. With no Address, the tenant takes writes again.
func (u *Upstream) Follow(tx *store.Tx, s Source) {
	old := u.Source()
	if old == nil && s.Address == "" {
		return
	}
	s.Term, s.Order = rand.Text(), rand.Text()
	if old != nil {
		s.Term = old.Term
	}
	tx.Define(Sort, Sort, s.encode())
	u.set(tx, &s)
}

func (u *Upstream) set(tx *store.Tx, s *Source) {
	u.source.Store(s)
	tx.Follow(u.Source() != nil)
	u.Changed()
}

// Restore implements store.Definitions.
func (u *Upstream) Restore(tx *store.Tx, _ string, value []byte) error {
	if len(value) == 0 {
		u.set(tx, nil)
		return nil
	}
	r := codec.Read(value)
	u.set(tx, &Source{Address: r.Text(), User: r.Text(), Password: r.Text(), TLS: r.Bool(), BySettings: r.Bool(), Term: r.Text(), Order: r.Text()})
	return r.Err()
}

func (s *Source) encode() []byte {
	return codec.Record(nil).Text(s.Address).Text(s.User).Text(s.Password).Bool(s.TLS).Bool(s.BySettings).Text(s.Term).Text(s.Order)
}

// Stored implements store.Definitions.
func (u *Upstream) Stored() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if s := u.source.Load(); s != nil {
			yield(Sort, s.encode())
		}
	}
}

// State is how far a link has come, in the words of ROLE.
type State string

// The states.
const (
	Connecting State = "connecting"
	Syncing    State = "sync"
	Connected  State = "connected"
	// Stopped has met something that it cannot apply, and waits for an operator.
	Stopped State = "none"
)

// Link is the connection to one of the source's masters.
type Link struct {
	Address string
	State   State
	// Error is why it was last broken, until it is Connected again.
	Error string
	ID    string // of the master's history
	// Offset is how much of that history the tenant has stored, and ReadOffset how much it has been sent.
	Offset, ReadOffset int64
	SyncedBytes        int64 // of the copy that is being read
	// SilentSeconds is how long the master has sent nothing, and DownSeconds how long ago it was last Connected. Both are -1 for never.
	SilentSeconds, DownSeconds int64
}

// A report is the links of one order.
type report struct {
	order string
	links func() []Link
}

// Report says where Links comes from for a source, on the member that has them, until stop.
func (u *Upstream) Report(s *Source, links func() []Link) (stop func()) {
	r := &report{s.Order, links}
	u.status.Store(r)
	return func() { u.status.CompareAndSwap(r, nil) }
}

// Links has one for each master, and at least one if there is a Source.
func (u *Upstream) Links() []Link {
	s := u.Source()
	if s == nil {
		return nil
	}
	if r := u.status.Load(); r != nil && r.order == s.Order {
		return r.links()
	}
	return []Link{{Address: s.Address, State: Connecting, SilentSeconds: -1, DownSeconds: -1}}
}
