package replica

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"gridis/engine"
	"gridis/replication"
	"gridis/replication/agent"
	"gridis/replication/remote"
	"gridis/tenant"
	"gridis/tenant/upstream"
)

// A follower carries out one order to follow a source, for as long as that is this member's to do.
type follower struct {
	engine *engine.Engine
	tenant *tenant.Tenant
	source *upstream.Source
	log    *slog.Logger
	// needsCopy says that the stored positions are of no more use.
	needsCopy bool

	mu    sync.Mutex // also guards each link's status
	links []*link
	nodes []string
}

// stopped is an error that trying again would not mend. The copy stays as it is until another order.
type stopped struct{ error }

// errFullSync says that a master cannot go on from the stored position.
var errFullSync = errors.New("the source needs to be copied anew")

func newFollower(e *engine.Engine, t *tenant.Tenant, source *upstream.Source) *follower {
	f := &follower{engine: e, tenant: t, source: source, log: e.Logger.With("tenant", t.Name, "source", source.Address)}
	f.links = []*link{{follower: f, master: master{address: source.Address}, status: upstream.Link{State: upstream.Connecting}}}
	return f
}

func (f *follower) run(ctx context.Context) {
	defer f.tenant.Upstream.Report(f.source, f.report)()
	for retry := new(backoff); ; {
		err := agent.With(ctx, f.engine, f.tenant, f.follow)
		if ctx.Err() != nil {
			return
		}
		if _, final := errors.AsType[stopped](err); final {
			f.stop(ctx, err)
			return
		}
		limit := time.Second
		for _, l := range f.links {
			if l.copying { // each try costs the source a fork
				limit = 30 * time.Second
			}
			l.fail(upstream.Connecting, err)
		}
		if !retry.wait(ctx, limit) {
			return
		}
	}
}

// stop stores the cause, so that a restart or a failover does not forget it.
func (f *follower) stop(ctx context.Context, cause error) {
	f.log.Error("following has stopped, and waits to be ordered again", "error", cause)
	for _, l := range f.links {
		l.fail(upstream.Stopped, cause)
	}
	failed := originFormat.Encode(origin{failure: cause.Error(), order: f.source.Order})
	for retry := new(backoff); f.putMark(ctx, originMark, failed) != nil && retry.wait(ctx, time.Second); {
	}
	<-ctx.Done()
}

func (f *follower) putMark(ctx context.Context, name string, value []byte) error {
	return agent.With(ctx, f.engine, f.tenant, func(a *agent.Agent) error { return a.Do(markName, []byte(name), []byte(f.source.Order), value) })
}

// follow returns only with an error.
func (f *follower) follow(a *agent.Agent) error {
	ctx := a.Context()
	stored, err := readMark(a, originMark, originFormat)
	switch {
	case err != nil:
		return err
	case stored.failure != "" && stored.order == f.source.Order:
		return stopped{errors.New(stored.failure)}
	case f.nodes == nil && stored.order == f.source.Order:
		f.nodes = stored.nodes
	}
	if stored.term == f.source.Term && len(stored.slots) == 1 && len(f.links) == 1 {
		_ = f.links[0].restore(a) // so that the offset shows even while the source is down
	}
	l, err := f.discover(ctx)
	if err != nil {
		return err
	}
	f.assign(l.masters)
	defer func() {
		for _, l := range f.links {
			l.close()
		}
	}()
	f.needsCopy = f.needsCopy || stored.term != f.source.Term || !slices.Equal(stored.slots, l.ranges())
	for {
		if f.needsCopy {
			if err := f.copyAll(a, l); err != nil {
				return err
			}
		}
		err := f.streamAll(ctx, l)
		f.needsCopy = err == errFullSync || err == errResharding
		if err != errFullSync {
			return err
		}
	}
}

// assign keeps the links that there are, with what they have to report, if they are as many.
func (f *follower) assign(masters []master) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(masters) != len(f.links) {
		f.links = nil
		for i := range masters {
			f.links = append(f.links, &link{follower: f, index: i, status: upstream.Link{State: upstream.Connecting}})
		}
	}
	for i, l := range f.links {
		l.master, l.copying = masters[i], false
	}
}

// streamAll keeps every link streaming, until one of them meets what concerns them all.
func (f *follower) streamAll(ctx context.Context, current layout) error {
	tasks := []func(context.Context) error{func(ctx context.Context) error { return f.watchSlots(ctx, current) }}
	for _, l := range f.links {
		tasks = append(tasks, l.keep)
	}
	return together(ctx, tasks)
}

// together runs tasks at once, and ends them all at the first error.
func together(ctx context.Context, tasks []func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() {
			if err := task(ctx); err != nil {
				cancel(err)
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

// watchSlots notices a slot that goes to a master which is not followed, since no stream need show that.
func (f *follower) watchSlots(ctx context.Context, current layout) error {
	for current.nodes != nil && replication.Sleep(ctx, time.Second) {
		if l, err := f.discover(ctx); err == nil && !slices.Equal(l.ranges(), current.ranges()) {
			return errResharding
		}
	}
	return nil
}

// discover asks the source for its masters, or if it is down any other node of its cluster.
func (f *follower) discover(ctx context.Context) (l layout, first error) {
	f.mu.Lock()
	addresses := slices.Concat([]string{f.source.Address}, f.nodes)
	f.mu.Unlock()
	for _, address := range addresses {
		conn, err := f.dial(ctx, address, min(5*time.Second, replication.Timeout(f.engine.Settings())))
		if err == nil {
			release := conn.Within(ctx)
			l, err = layoutAt(conn, address)
			release()
			conn.Close()
		}
		if err == nil && (l.nodes != nil || address == f.source.Address) {
			f.mu.Lock()
			f.nodes = l.nodes
			f.mu.Unlock()
			return l, nil
		}
		first = cmp.Or(first, err)
	}
	return l, first
}

func (f *follower) dial(ctx context.Context, address string, timeout time.Duration) (*remote.Conn, error) {
	s := f.engine.Settings()
	e := remote.Endpoint{Address: address, User: f.source.User, Password: f.source.Password, TLS: f.source.TLS}
	if f.source.BySettings {
		e.User, e.Password, e.TLS = cmp.Or(s.MasterUser, e.User), cmp.Or(s.MasterAuth, e.Password), s.ReplicationTLS || e.TLS
	}
	files := remote.Files{CAFile: s.TLSCAFile, CADir: s.TLSCADir, CertFile: s.TLSCertFile, KeyFile: s.TLSKeyFile}
	if s.ClientCertFile != "" {
		files.CertFile, files.KeyFile = s.ClientCertFile, s.ClientKeyFile
	}
	files.Alias, _, _ = net.SplitHostPort(f.source.Address) // a cluster names its nodes by IP, and they share a certificate
	return remote.Dial(ctx, e, files, timeout)
}

func (f *follower) report() (all []upstream.Link) {
	secondsSince := func(t time.Time) int64 {
		if t.IsZero() {
			return -1
		}
		return int64(time.Since(t) / time.Second)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.links {
		status := l.status
		status.Address, status.SilentSeconds, status.DownSeconds = l.master.address, secondsSince(l.heard), secondsSince(l.broke)
		all = append(all, status)
	}
	return all
}

// backoff doubles the wait between tries that fail soon.
type backoff struct {
	delay time.Duration
	ended time.Time
}

func (b *backoff) wait(ctx context.Context, limit time.Duration) bool {
	const shortest, forgetAfter = 50 * time.Millisecond, time.Minute
	if time.Since(b.ended) > forgetAfter && limit <= time.Second {
		b.delay = 0
	}
	b.delay = min(max(2*b.delay, shortest), limit)
	defer func() { b.ended = time.Now() }()
	return replication.Sleep(ctx, b.delay)
}
