package engine

import (
	"context"

	"gridis/command"
	"gridis/tenant"
)

// AwaitSignal implements command.Executor.
func (f *frame) AwaitSignal(s command.Signal) error {
	if f.Nested() {
		return nil
	}
	await := (*blocked).awaitHere
	if s.AtLeaders != nil && f.Coordinates() {
		await = (*blocked).awaitAtLeaders
	}
	f.holdWhileBlocked(nil)
	took, patience := f.beginWaiting(), command.NewPatience(s.Timeout)
	for {
		b := f.newBlocked(command.Wait{Timeout: s.Timeout}, took)
		done, err := await(b, s)
		var waits bool
		s.Timeout, waits = patience.Left()
		if err == nil && !done && waits {
			continue
		}
		if !b.ended {
			b.end(err)
		}
		if err == ErrTimedOut {
			return nil
		}
		return err
	}
}

// awaitHere waits for the signal once, and tries the command.
func (b *blocked) awaitHere(s command.Signal) (done bool, err error) {
	b.enqueue()
	stop := s.Watch(func() {
		if b.waiters.Cancel(&b.waiter) {
			b.outcome <- nil
		}
	})
	err = b.park()
	stop()
	if err != nil {
		return false, err
	}
	// The user may have lost the right to the command while it waited.
	if err := b.frame.x.permits(b.frame.Request, nil); err != nil {
		return false, err
	}
	return s.Try()
}

// awaitAtLeaders is awaitHere for a signal that comes from other members. What they have reserved stays so until the try is over.
func (b *blocked) awaitAtLeaders(s command.Signal) (done bool, err error) {
	woken, wake := context.WithCancel(context.Background())
	defer wake()
	leave, err := b.frame.x.Router.StandInLine(b.frame.Request, s.AtLeaders(), wake)
	if err != nil {
		return false, err
	}
	defer leave()
	// What it waits for may have come before it was in line.
	if done, err := s.Try(); done || err != nil {
		return done, err
	}
	s.Watch = func(wake func()) (stop func()) {
		forget := context.AfterFunc(woken, wake)
		return func() { forget() }
	}
	return b.awaitHere(s)
}

// Enlist implements command.Executor.
func (f *frame) Enlist(p tenant.Proxy) error { return f.x.Router.Enlist(p) }
