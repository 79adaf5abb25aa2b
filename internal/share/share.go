// Package share divides a limited resource so that no user of it can starve another.
//
// Up to a quarter of a Pool is set aside in equal guarantees, one for each Share. The rest is common, and goes to
// whoever takes it first. A lone Share can thus use all of its Pool.
package share

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
)

// Unlimited is the Room of a Share whose Pool has no size. Any real amount can be added to it without overflow.
const Unlimited = math.MaxInt64 / 4

// Pool is safe for concurrent use. The zero Pool has no limit.
type Pool struct {
	size, guarantee, common atomic.Int64
	_                       [40]byte // many read what is above, and write what is below
	used                    atomic.Int64
	excess                  atomic.Int64 // what the shares use beyond their guarantees

	mu     sync.Mutex
	shares map[*Share]struct{}
}

// Share is one user's part of a Pool. It is safe for concurrent use. The zero Share is in none, and has no limit.
type Share struct {
	pool atomic.Pointer[Pool]
	used atomic.Int64

	mu     sync.Mutex
	excess int64 // as its pool has it
}

// Size is 0 if there is no limit.
func (p *Pool) Size() int64 { return p.size.Load() }

// Used is the sum over the shares.
func (p *Pool) Used() int64 { return p.used.Load() }

// Resize changes the size. Shares keep what they have taken.
func (p *Pool) Resize(size int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size.Store(size)
	p.divide()
}

// divide rounds the number of shares up to a power of two, so that it seldom has to visit them all.
func (p *Pool) divide() {
	size, count := p.Size(), int64(max(len(p.shares), 1))
	guarantee := min(max(size/4>>bits.Len64(uint64(count-1)), 1), size)
	p.common.Store(max(size-count*guarantee, 0))
	if p.guarantee.Swap(guarantee) != guarantee {
		for s := range p.shares {
			s.Add(0)
		}
	}
}

// Join moves the share, with what it uses, to a pool, or with nil to none. Calls for one share must not overlap.
func (s *Share) Join(p *Pool) {
	old := s.pool.Load()
	if old == p {
		return
	}
	s.mu.Lock()
	if old != nil {
		old.excess.Add(-s.excess)
		old.used.Add(-s.Used())
	}
	if p != nil {
		p.used.Add(s.Used())
	}
	s.excess = 0
	s.pool.Store(p)
	s.mu.Unlock()
	old.list(s, false)
	p.list(s, true)
	s.Add(0)
}

func (p *Pool) list(s *Share, listed bool) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shares == nil {
		p.shares = map[*Share]struct{}{}
	}
	delete(p.shares, s)
	if listed {
		p.shares[s] = struct{}{}
	}
	p.divide()
}

// Used is the sum of what has been added.
func (s *Share) Used() int64 { return s.used.Load() }

// Add takes an amount whether or not there is room, or gives it back if it is negative.
func (s *Share) Add(amount int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	used := s.used.Add(amount)
	if p := s.pool.Load(); p != nil {
		excess := max(used-p.guarantee.Load(), 0)
		p.used.Add(amount)
		p.excess.Add(excess - s.excess)
		s.excess = excess
	}
}

// Take is Add if there is room, and reports whether there was.
func (s *Share) Take(amount int64) bool {
	s.Add(amount)
	if amount > 0 && s.Room() < 0 {
		s.Add(-amount)
		return false
	}
	return true
}

// Room is how much more the share may take. If it is negative, giving that much back would be enough.
func (s *Share) Room() int64 {
	p := s.pool.Load()
	if p == nil || p.Size() == 0 {
		return Unlimited
	}
	own, common := p.guarantee.Load()-s.Used(), p.common.Load()-p.excess.Load()
	return max(max(own, 0)+common, own)
}

// Fair is what the share may keep of an overfull pool, if each gives up the same part of what it has beyond its guarantee.
func (s *Share) Fair() int64 {
	p, used := s.pool.Load(), s.Used()
	if s.Room() >= 0 {
		return used
	}
	guarantee := p.guarantee.Load()
	return guarantee + int64(float64(used-guarantee)*float64(p.common.Load())/float64(max(p.excess.Load(), 1)))
}
