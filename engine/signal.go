package engine

import "gridis/command"

// AwaitSignal implements command.Executor.
func (f *frame) AwaitSignal(s command.Signal) error {
	if f.Nested() {
		return nil
	}
	if s.AtLeaders != nil && f.Coordinates() {
		return f.x.Router.AwaitAtLeaders(f.Request, s)
	}
	f.holdWhileBlocked(nil)
	took, patience := f.beginWaiting(), command.NewPatience(s.Timeout)
	for {
		b := f.newBlocked(command.Wait{Timeout: s.Timeout}, took)
		switch err := b.parkUntilWoken(s.Watch); {
		case err == ErrTimedOut:
			return nil
		case err != nil:
			return err
		}
		// The user may have lost the right to the command while it waited.
		done, err := false, f.x.permits(f.Request, nil)
		if err == nil {
			done, err = s.Try()
		}
		var waits bool
		if s.Timeout, waits = patience.Left(); done || !waits || err != nil {
			b.end(err)
			return err
		}
	}
}

func (b *blocked) parkUntilWoken(watch func(wake func()) (stop func())) error {
	b.enqueue()
	stop := watch(func() {
		if b.waiters.Cancel(&b.waiter) {
			b.outcome <- nil
		}
	})
	defer stop()
	return b.park()
}
