package backlog

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"gridis/store"
)

// Replica is what INFO shows of one.
type Replica struct {
	Host string
	Port int
	// Online says that it has loaded its copy. Offset is what it has acknowledged, so many seconds ago.
	Online     bool
	Offset     int64
	LagSeconds int64
}

type replica struct {
	Replica
	sent  int64
	heard time.Time // from the replica, or while it is being sent its copy from whoever sends that
}

// Attach adds a replica, under an ID of the caller's, whose copy is of this moment. It needs every shard locked.
// It returns the offset of that copy, and the libraries that belong in it.
func (b *Backlog) Attach(id string, r Replica) (offset int64, libraries map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.compareLibraries()
	b.flush()
	b.translator.selected = unselected
	b.replicas[id] = &replica{r, b.end, time.Now()}
	return b.end, b.libraries
}

// Resume adds a replica that has all up to an offset, and reports false if the rest is no longer here.
func (b *Backlog) Resume(id string, r Replica, offset int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.hasEnded() || offset < b.start || offset > b.end {
		return false
	}
	r.Online, r.Offset = true, offset
	b.replicas[id] = &replica{r, offset, time.Now()}
	return true
}

// Detach forgets a replica.
func (b *Backlog) Detach(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.replicas, id)
}

// Touch says that a replica is still being sent its copy, or is loading it. It reports false if the replica has been dropped.
func (b *Backlog) Touch(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.replicas[id]
	if r != nil {
		r.heard = time.Now()
	}
	return r != nil
}

// Acknowledge takes a replica's word that it has applied all up to an offset.
func (b *Backlog) Acknowledge(id string, offset int64) {
	b.mu.Lock()
	if r := b.replicas[id]; r != nil {
		r.Online, r.Offset, r.heard = true, max(r.Offset, min(offset, r.sent)), time.Now()
	}
	wakes := slices.Collect(maps.Keys(b.acked))
	b.mu.Unlock()
	for _, wake := range wakes {
		(*wake)()
	}
}

// Next returns some of what follows an offset, once that has committed. It returns nothing if there is none within the wait.
func (b *Backlog) Next(id string, offset int64, wait time.Duration) ([]byte, error) {
	bytes, commit, grown, err := b.take(id, offset)
	if grown != nil {
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case <-grown:
		case <-b.ended:
		case <-timer.C:
		}
		bytes, commit, _, err = b.take(id, offset)
	}
	if commit.Wait() != nil {
		b.End() // it has a write that was refused, and that the store will forget
		return nil, ErrDetached
	}
	return bytes, err
}

func (b *Backlog) take(id string, offset int64) (bytes []byte, commit *store.Commit, grown <-chan struct{}, err error) {
	const maxChunks = 16
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.replicas[id]
	switch {
	case r == nil || offset < b.start || offset > b.end:
		return nil, nil, nil, ErrDetached
	case offset == b.end:
		if b.grown == nil {
			b.grown = make(chan struct{})
		}
		return nil, nil, b.grown, nil
	}
	chunks := b.chunks[(offset-b.start)/chunkBytes:]
	bytes = slices.Clip(chunks[0][(offset-b.start)%chunkBytes:]) // what a chunk has never changes
	if len(chunks) > 1 {
		bytes = slices.Concat(append([][]byte{bytes}, chunks[1:min(len(chunks), maxChunks)]...)...)
	}
	r.sent = offset + int64(len(bytes))
	return bytes, b.commit, nil, nil
}

// Status is what INFO shows of a backlog.
type Status struct {
	ID         string
	Start, End int64
	Replicas   []Replica
}

// Status lists the replicas by address.
func (b *Backlog) Status() Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := Status{ID: b.ID, Start: b.start, End: b.end}
	for _, r := range b.replicas {
		r.LagSeconds = int64(time.Since(r.heard) / time.Second)
		s.Replicas = append(s.Replicas, r.Replica)
	}
	slices.SortFunc(s.Replicas, func(p, q Replica) int { return cmp.Or(cmp.Compare(p.Host, q.Host), p.Port-q.Port) })
	return s
}

// Confirmations asks the replicas how far they are. count tells how many have acknowledged all that came
// before, and watch has wake called once that may differ from what count last told, until stop.
func (b *Backlog) Confirmations() (count func() int, watch func(wake func()) (stop func())) {
	b.mu.Lock()
	defer b.mu.Unlock()
	offset := b.written
	confirmed := func() (n int) {
		for _, r := range b.replicas {
			if r.Online && r.Offset >= offset {
				n++
			}
		}
		return n
	}
	if confirmed() < len(b.replicas) {
		b.say("REPLCONF", word("GETACK"), word("*"))
	}
	told := 0
	count = func() int {
		b.mu.Lock()
		defer b.mu.Unlock()
		told = confirmed()
		return told
	}
	watch = func(wake func()) (stop func()) {
		b.mu.Lock()
		b.acked[&wake] = struct{}{}
		missed := confirmed() != told
		b.mu.Unlock()
		if missed {
			wake()
		}
		return func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			delete(b.acked, &wake)
		}
	}
	return count, watch
}
