package store

import (
	"sync"
	"sync/atomic"

	"gridis/internal/share"
)

// Account is a store's memory, to be read under no lock.
//
// If every write changed one counter, all cores would fight over its cache
// line. So a shard books a little more than it uses, and comes back only when
// that has run out or is twice too much. Used is thus never too low, and at
// most 1/128 too high.
type Account struct {
	// Share uses the bytes that Used reports.
	Share   share.Share
	held    atomic.Int64
	byShard [ShardCount]atomic.Int64

	mu     sync.Mutex
	beside int64
}

// booking is what a shard has told the Account.
type booking struct{ used, held int64 }

// Account is the store's memory.
func (s *Store) Account() *Account { return &s.account }

// Used is the bytes in live cells as of each shard's last commit, and those given to SetBeside.
func (a *Account) Used() int64 { return a.Share.Used() }

// UsedBy is the part of Used that is in some shards.
func (a *Account) UsedBy(shards Shards) (bytes int64) {
	for ; shards != 0; shards = shards.rest() {
		bytes += a.byShard[shards.First()%ShardCount].Load()
	}
	return bytes
}

// Held is Used with the room in slabs that no cell uses.
func (a *Account) Held() int64 { return a.held.Load() }

// SetBeside says how many bytes the store's owner holds outside it.
func (a *Account) SetBeside(bytes int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.add(bytes-a.beside, bytes-a.beside)
	a.beside = bytes
}

func (a *Account) add(used, held int64) {
	a.Share.Add(used)
	a.held.Add(held)
}

// book brings the account up to date with the locked shards.
func (tx *Tx) book() {
	const maxMargin = 4 << 10
	for shards := tx.locked; shards != 0; shards = shards.rest() {
		sh := tx.store.first(shards)
		used, held := sh.usage.Used, sh.usage.Held
		if margin := min(used>>8, maxMargin); uint64(sh.booked.used-used) > uint64(2*margin) || held != sh.booked.held {
			tx.store.account.add(used+margin-sh.booked.used, held-sh.booked.held)
			tx.store.account.byShard[shards.First()].Store(used + margin)
			sh.booked = booking{used + margin, held}
		}
	}
}
