package cursor

import (
	"testing"
	"testing/synctest"
	"time"

	"gridis/query/pipeline"
	"gridis/store"
)

var ada = Owner{"ada", "books"}

func open(t *testing.T, table *Table, rows int) int64 {
	t.Helper()
	id, err := table.Open(&Cursor{Owner: ada, Result: pipeline.Result{Rows: make([]pipeline.Row, rows)}, PageRows: 2, Idle: time.Second}, store.AllShards)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func ignore(pipeline.Result, int64) {}

func always(string) bool { return true }

func TestEachReadPutsOffTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table
		id := open(t, &table, 100)
		for range 3 {
			time.Sleep(900 * time.Millisecond)
			table.Expire(always)
			before := table.Bytes()
			if err := table.Read(ada, id, 0, ignore); err != nil || table.Bytes() >= before {
				t.Fatalf("%v, with %d bytes after %d", err, table.Bytes(), before)
			}
		}
		time.Sleep(1100 * time.Millisecond)
		if err := table.Read(ada, id, 0, ignore); err != ErrNotFound {
			t.Error(err)
		}
		table.Expire(always)
		if table.Bytes() != 0 {
			t.Errorf("%d bytes are left", table.Bytes())
		}
	})
}

func TestAPageThatFailsIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table
		id := open(t, &table, 3)
		func() {
			defer func() { _ = recover() }()
			_ = table.Read(ada, id, 2, func(pipeline.Result, int64) { panic("no room") })
		}()
		err := table.Read(ada, id, 10, func(page pipeline.Result, next int64) {
			if len(page.Rows) != 3 || next != 0 {
				t.Errorf("%d rows, and then %d", len(page.Rows), next)
			}
			if err := table.Close(ada, id); err != ErrNotFound {
				t.Errorf("closing during a read: %v", err)
			}
		})
		if err != nil || table.Bytes() != 0 {
			t.Errorf("%v, with %d bytes left", err, table.Bytes())
		}
	})
}

func TestCursorsAreLimitedAndPrivate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table
		var id int64
		for range MaxOpen {
			id = open(t, &table, 1)
		}
		if _, err := table.Open(&Cursor{}, store.AllShards); err != errTooMany {
			t.Errorf("one more: %v", err)
		}
		for _, other := range []Owner{{"bob", "books"}, {"ada", "films"}} {
			if table.Read(other, id, 0, ignore) != ErrNotFound || table.Close(other, id) != ErrNotFound {
				t.Errorf("%v has used it", other)
			}
		}
		if err := table.Close(ada, id); err != nil {
			t.Fatal(err)
		}
		open(t, &table, 1)
	})
}
