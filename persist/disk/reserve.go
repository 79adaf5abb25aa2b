package disk

import (
	"sync"
	"sync/atomic"
)

const (
	// logRoomBytes is the part of a reserve that only the log may use.
	logRoomBytes = 1 << 20
	// ReserveStepBytes is how far the data may grow before the reserve has to follow.
	ReserveStepBytes = 256 << 10
	// slackBytes allows for whole blocks, and for the file system's own needs.
	slackBytes = 64 << 10
)

// Reserve is room that a server holds on its disk, so that it can free the disk once that is
// full. Freeing takes room twice: to log the deletions, and for the snapshot that replaces the old files.
//
// As a Dir it is for the log: a write that finds the disk full draws on the reserve, and succeeds.
type Reserve struct {
	Dir
	short atomic.Bool

	mu        sync.Mutex
	lent      bool
	keptBytes int64 // the last size that Resize got in full
}

// NewReserve takes over whatever room dir holds already.
func NewReserve(dir Dir) *Reserve { return &Reserve{Dir: dir} }

// Short reports whether the disk is too full for the whole reserve. Nothing should then add to the data.
func (r *Reserve) Short() bool { return r.short.Load() }

// Resize reserves space for the log, and for a snapshot of about snapshotBytes. It does nothing during Lend.
func (r *Reserve) Resize(snapshotBytes int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	want := logRoomBytes + snapshotBytes/ReserveStepBytes*ReserveStepBytes
	if r.lent {
		return
	}
	// Only a full disk matters here. Any other failure will show when the log or a snapshot is written.
	err := r.Hold(want)
	r.short.Store(isFull(err))
	if err == nil {
		r.keptBytes = want
		return
	}
	r.regain(max(min(r.keptBytes, want), logRoomBytes))
}

// regain grows the reserve as far towards limit as the disk allows, before another program takes the space.
func (r *Reserve) regain(limit int64) {
	held := r.Held()
	for step := limit - held; step >= slackBytes; step = min(step, limit-held) {
		if r.Hold(held+step) == nil {
			held += step
		} else {
			step /= 2
		}
	}
}

// Lend releases the snapshot's share of the reserve while take runs. Call Resize afterwards.
func (r *Reserve) Lend(take func() error) error {
	r.setLent(true)
	defer r.setLent(false)
	return take()
}

func (r *Reserve) setLent(lent bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lent = lent
	if r.Held() > logRoomBytes {
		_ = r.Hold(logRoomBytes) // the snapshot may fit anyway
	}
}

// retry repeats a write of size bytes for as long as the disk is full and the reserve is not empty.
func (r *Reserve) retry(size int, write func() error) error {
	for {
		if err := write(); !isFull(err) || !r.draw(int64(size)) {
			return err
		}
	}
}

func (r *Reserve) draw(size int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.short.Store(true)
	held := r.Held()
	return held > 0 && r.Hold(max(held-size-slackBytes, 0)) == nil
}

// Create implements Dir.
func (r *Reserve) Create(name string) (File, error) {
	var file File
	err := r.retry(0, func() (err error) {
		file, err = r.Dir.Create(name)
		return err
	})
	if err != nil {
		return nil, err
	}
	return drawingFile{file, r}, nil
}

// Open implements Dir.
func (r *Reserve) Open(name string) (File, error) {
	file, err := r.Dir.Open(name)
	if err != nil {
		return nil, err
	}
	return drawingFile{file, r}, nil
}

type drawingFile struct {
	File
	reserve *Reserve
}

func (f drawingFile) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.reserve.retry(len(p), func() (err error) {
		n, err = f.File.WriteAt(p, offset)
		return err
	})
	return n, err
}
