package engine

import (
	"slices"

	"gridis/command"
	"gridis/store"
)

// This file is what a handler may ask about the place where it runs.

// Coordinates implements command.Executor.
func (f *frame) Coordinates() bool { return f.x.site.Spans || f.x.site.Coordinates && !f.Nested() }

// Serves implements command.Executor.
func (f *frame) Serves() store.Shards {
	if f.x.site.Slot == AnySlot && !f.x.site.Partial {
		return store.AllShards
	}
	return f.x.site.Serves
}

// Scatter implements command.Executor.
func (f *frame) Scatter(task command.Task) ([][]byte, error) {
	f.x.scattered = f.x.scattered || task.Writes && !f.x.attempt.across
	return f.x.Router.Scatter(f.Request, task)
}

// AwaitDefinitions implements command.Executor.
func (f *frame) AwaitDefinitions() (err error) {
	f.Aside(func() { err = f.x.Router.AwaitDefinitions() })
	return err
}

// Pin implements command.Executor.
func (f *frame) Pin(index int, arg []byte) {
	pinned := &f.x.pinned
	switch {
	case f.Nested():
		return
	case f.share != nil:
		pinned = &f.share.Pinned
	}
	if *pinned == nil {
		*pinned = slices.Clone(f.Words)
	}
	(*pinned)[f.Spec.NameWords()+index] = arg
}
