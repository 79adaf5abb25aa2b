// Package cursor keeps the rows of aggregations that clients read a page at a time.
// They are in one member's memory only: nothing logs or replicates them.
package cursor

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"gridis/query/pipeline"
	"gridis/store"
)

// The limits of a tenant's cursors.
const (
	MaxOpen = 128
	MaxIdle = 5 * time.Minute
)

// ErrNotFound is also the error for a cursor that is another's, or is being read.
var ErrNotFound = errors.New("Cursor not found") //nolint:staticcheck // Redis's words

var errTooMany = fmt.Errorf("a tenant can have %d open cursors; read them to their end, or use FT.CURSOR DEL", MaxOpen)

// Owner says who may use a cursor, and under which index.
type Owner struct{ User, Index string }

// Cursor is the rows that are still to be read.
type Cursor struct {
	Owner
	pipeline.Result
	PageRows int           // for a read that asks for no other number
	Idle     time.Duration // after which it is closed

	bytes   int64
	expires time.Time
	reading bool
}

// Table is a tenant's cursors. Its zero value is ready, and it is safe for concurrent use.
type Table struct {
	mu    sync.Mutex
	open  map[int64]*Cursor
	bytes atomic.Int64
}

// Bytes is the memory that the cursors hold. It takes no lock.
func (t *Table) Bytes() int64 { return t.bytes.Load() }

// Home is the shard whose leader had the cursor with an ID when it was opened, if that member led any.
func Home(id int64) store.Shards { return 1 << (id & (store.ShardCount - 1)) }

// Open keeps a cursor on a member that leads some shards, and returns its ID. But for its Home that is random,
// so that an ID from before a restart or from another member finds nothing. It is small enough for JavaScript.
func (t *Table) Open(c *Cursor, led store.Shards) (id int64, err error) {
	c.bytes, c.expires = sizeOf(c.Rows), time.Now().Add(c.Idle)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.open) >= MaxOpen {
		return 0, errTooMany
	}
	if t.open == nil {
		t.open = map[int64]*Cursor{}
	}
	for id == 0 || t.open[id] != nil {
		id = rand.Int64N(1<<53)&^(store.ShardCount-1) | int64(led.First()%store.ShardCount)
	}
	t.open[id] = c
	t.bytes.Add(c.bytes)
	return id, nil
}

// Read shows the next count rows, or with 0 as many as last time. next is the ID, or 0 with the last page.
// The cursor moves on only once show has returned, so a page that was too large to send can be asked for again.
func (t *Table) Read(owner Owner, id int64, count int, show func(page pipeline.Result, next int64)) error {
	c, err := t.claim(owner, id)
	if err != nil {
		return err
	}
	var shown []pipeline.Row
	defer func() { t.advance(id, c, shown) }()
	c.PageRows = cmp.Or(count, c.PageRows)
	page, next := c.Rows[:min(c.PageRows, len(c.Rows))], id
	if len(page) == len(c.Rows) {
		next = 0
	}
	show(pipeline.Result{Rows: page, Total: c.Total}, next)
	shown = page
	return nil
}

// Close drops a cursor.
func (t *Table) Close(owner Owner, id int64) error {
	c, err := t.claim(owner, id)
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.drop(id, c)
	}
	return err
}

// Expire drops the cursors that have been idle too long, and those whose index is gone.
func (t *Table) Expire(exists func(index string) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	for id, c := range t.open {
		if !c.reading && (now.After(c.expires) || !exists(c.Index)) {
			t.drop(id, c)
		}
	}
}

// claim gives the caller a cursor's rows to itself.
func (t *Table) claim(owner Owner, id int64) (*Cursor, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.open[id]
	if c == nil || c.Owner != owner || c.reading || time.Now().After(c.expires) {
		return nil, ErrNotFound
	}
	c.reading = true
	return c, nil
}

// advance ends a claim.
func (t *Table) advance(id int64, c *Cursor, shown []pipeline.Row) {
	freed := sizeOf(shown)
	clear(shown)
	t.mu.Lock()
	defer t.mu.Unlock()
	c.Rows, c.bytes = c.Rows[len(shown):], c.bytes-freed
	c.reading, c.expires = false, time.Now().Add(c.Idle)
	t.bytes.Add(-freed)
	if len(c.Rows) == 0 {
		t.drop(id, c)
	}
}

func (t *Table) drop(id int64, c *Cursor) {
	delete(t.open, id)
	t.bytes.Add(-c.bytes)
}

func sizeOf(rows []pipeline.Row) (bytes int64) {
	for _, row := range rows {
		bytes += int64(row.Size())
	}
	return bytes
}
