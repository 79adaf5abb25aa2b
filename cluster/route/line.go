package route

import (
	"gridis/command"
	"gridis/tenant"
)

// This file lets a command wait for something that may happen on any of several members. Its
// remoteSession on each puts a proxy in line there, and says when that has been woken.

// StandInLine implements engine.Router.
func (rt *router) StandInLine(r command.Request, task command.Task, wake func()) (leave func(), err error) {
	f := rt.updateForwarder()
	f.wake.Store(&wake)
	leave = func() {
		f.wake.Store(nil)
		f.broadcast([]byte{msgRelease})
	}
	if _, err := rt.Scatter(r, task); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

func (f *forwarder) wakeCaller() {
	if wake := f.wake.Load(); wake != nil {
		(*wake)()
	}
}

// Enlist implements engine.Router.
func (rt *router) Enlist(p tenant.Proxy) error {
	s := rt.session
	stop, err := rt.x.Tx().Enlist(p, rt.requestAge(), func() { s.stream.Send([]byte{msgWoken}) })
	if err == nil {
		s.holds = append(s.holds, stop)
	}
	return err
}
