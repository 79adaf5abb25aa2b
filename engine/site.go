package engine

import (
	"gridis/command"
	"gridis/store"
)

// This file is what a handler may ask about the place where it runs.

// Coordinates implements command.Executor.
func (f *frame) Coordinates() bool { return f.x.site.Coordinates && !f.Nested() }

// Serves implements command.Executor.
func (f *frame) Serves() store.Shards {
	if f.x.site.Slot == AnySlot && !f.x.site.Partial {
		return store.AllShards
	}
	return f.x.site.Serves
}

// Scatter implements command.Executor.
func (f *frame) Scatter(task command.Task, shards store.Shards) ([][]byte, error) {
	f.x.scattered = f.x.scattered || task.Writes
	return f.x.Router.Scatter(f.Request, task, shards)
}

// CheckSlots implements command.Executor.
func (f *frame) CheckSlots(r command.Request) error {
	_, _, err := f.x.Router.Locate(r)
	return err
}

// Pin implements command.Executor.
func (f *frame) Pin(index int, arg []byte) {
	x := f.x
	if f.Nested() {
		return
	}
	if x.pinned == nil {
		x.pinned = append(x.pinned, f.Words...)
	}
	x.pinned[f.Spec.NameWords()+index] = arg
}
