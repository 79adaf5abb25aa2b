package tenant

import (
	"math/bits"
	"sync"
	"time"
)

// LatencyBuckets is the size of a histogram. Bucket i counts calls that took at most 2^i microseconds.
const LatencyBuckets = 32

// CommandStats are the totals for one command.
type CommandStats struct {
	Calls, Rejected, Failed int64
	Time                    time.Duration
	Latency                 [LatencyBuckets]int64
}

// Totals are a tenant's running totals.
type Totals struct {
	Commands          map[string]*CommandStats // by full name
	Errors            map[string]int64         // by code
	Connections       int64
	Rejected          int64 // connections past maxclients
	CutOff            int64 // clients that let too much output pile up
	CrossPartition    int64 // transactions that have used several partitions
	EvictedClients    int64 // closed because the tenant's clients held too much
	Oversized         int64 // clients closed for a request past client-query-buffer-limit
	BytesIn, BytesOut int64
	Reads, Writes     int64         // of clients' connections
	Expiring          time.Duration // spent on expiry in the background
	OverLimit         time.Duration // spent over the memory limit
	Replication       ReplicationTotals

	recent [2]struct{ unixSeconds, calls int64 } // by the second's parity
}

// ReplicationTotals concern Redis's replication, in both directions.
type ReplicationTotals struct {
	// FullSyncs and Resumed count the replicas that were sent a copy, and those that needed none. NotResumed is those of the first that had asked to resume.
	FullSyncs, Resumed, NotResumed int64
	BytesIn, BytesOut              int64
}

func (r *ReplicationTotals) add(other ReplicationTotals) {
	r.FullSyncs += other.FullSyncs
	r.Resumed += other.Resumed
	r.NotResumed += other.NotResumed
	r.BytesIn += other.BytesIn
	r.BytesOut += other.BytesOut
}

// CountReplication adds to the totals.
func (s *Stats) CountReplication(more ReplicationTotals) {
	s.Update(0, func(t *Totals) { t.Replication.add(more) })
}

// Stats keeps Totals in stripes, so that clients on different cores do not share a cache line.
type Stats struct {
	stripes [statStripes]struct {
		sync.Mutex
		Totals
		_ [40]byte
	}
}

const (
	statStripes   = 16
	maxErrorCodes = 128 // scripts can invent them
)

// Update changes one stripe's totals. Any number names a stripe.
func (s *Stats) Update(stripe int, update func(*Totals)) {
	chosen := &s.stripes[stripe%statStripes]
	chosen.Lock()
	update(&chosen.Totals)
	chosen.Unlock()
}

// Sum adds up the stripes.
func (s *Stats) Sum() Totals {
	sum := Totals{Errors: map[string]int64{}}
	for i := range s.stripes {
		s.Update(i, sum.Add)
	}
	return sum
}

// Add adds other totals.
func (t *Totals) Add(other *Totals) {
	for name, stats := range other.Commands {
		t.Command(name).add(stats)
	}
	for code, n := range other.Errors {
		t.countErrors(code, n)
	}
	t.Connections += other.Connections
	t.Rejected += other.Rejected
	t.CutOff += other.CutOff
	t.CrossPartition += other.CrossPartition
	t.EvictedClients += other.EvictedClients
	t.BytesIn += other.BytesIn
	t.BytesOut += other.BytesOut
	t.Oversized += other.Oversized
	t.Reads += other.Reads
	t.Writes += other.Writes
	t.Expiring += other.Expiring
	t.OverLimit += other.OverLimit
	t.Replication.add(other.Replication)
	for parity, recent := range other.recent {
		if recent.unixSeconds >= t.recent[parity].unixSeconds && recent.calls > 0 {
			t.CountRecent(recent.unixSeconds, recent.calls)
		}
	}
}

// CallsIn counts the commands of the last whole second, or of this one so far.
func (s *Stats) CallsIn(unixSeconds int64) (calls int64) {
	for i := range s.stripes {
		s.Update(i, func(t *Totals) {
			if recent := t.recent[unixSeconds&1]; recent.unixSeconds == unixSeconds {
				calls += recent.calls
			}
		})
	}
	return calls
}

// Reset zeroes the totals.
func (s *Stats) Reset() {
	for i := range s.stripes {
		s.Update(i, func(t *Totals) { *t = Totals{} })
	}
}

// Command returns a command's totals, to be changed.
func (t *Totals) Command(name string) *CommandStats {
	stats := t.Commands[name]
	if stats == nil {
		if t.Commands == nil {
			t.Commands = map[string]*CommandStats{}
		}
		stats = new(CommandStats)
		t.Commands[name] = stats
	}
	return stats
}

// CountRecent adds to what CallsIn reports.
func (t *Totals) CountRecent(unixSeconds, calls int64) {
	recent := &t.recent[unixSeconds&1]
	if recent.unixSeconds != unixSeconds {
		recent.unixSeconds, recent.calls = unixSeconds, 0
	}
	recent.calls += calls
}

// CountError counts an error reply by its code.
func (t *Totals) CountError(code string) { t.countErrors(code, 1) }

func (t *Totals) countErrors(code string, n int64) {
	if t.Errors == nil {
		t.Errors = map[string]int64{}
	}
	if t.Errors[code] == 0 && len(t.Errors) >= maxErrorCodes {
		code = "ERR"
	}
	t.Errors[code] += n
}

// CountCalls counts calls that took about the same time each.
func (c *CommandStats) CountCalls(calls int64, each time.Duration) {
	c.Calls += calls
	c.Time += time.Duration(calls) * each
	c.Latency[min(bits.Len64(uint64(max(each-1, 0)/time.Microsecond)), LatencyBuckets-1)] += calls
}

// Quantile is a time within which this share of the calls finished, up to twice too long.
func (c *CommandStats) Quantile(share float64) time.Duration {
	bucket := 0
	for calls := c.Latency[0]; float64(calls) < share*float64(c.Calls); calls += c.Latency[bucket] {
		bucket++
	}
	return time.Microsecond << bucket
}

func (c *CommandStats) add(other *CommandStats) {
	c.Calls += other.Calls
	c.Rejected += other.Rejected
	c.Failed += other.Failed
	c.Time += other.Time
	for i, n := range other.Latency {
		c.Latency[i] += n
	}
}
