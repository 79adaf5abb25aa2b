package peer

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"gridis/internal/notify"
)

// MeshOptions configures a Mesh.
type MeshOptions struct {
	Authenticator *Authenticator
	// Self is the Hello that this member sends. Dial fills in Purpose and To.
	Self    Hello
	Handler Handler
	// Changed says that a link to a member has been made or lost, and Refused that the member would not have one.
	Changed func(member uint64, purpose Purpose, up bool)
	Refused func(member uint64, reason Refusal)
	Logger  *slog.Logger
}

// Mesh keeps a link of each kind to every member, this one included.
type Mesh struct {
	options MeshOptions
	ctx     context.Context
	stop    func()
	running sync.WaitGroup

	mu      sync.RWMutex
	remotes map[uint64]*remote
}

type remote struct {
	address atomic.Pointer[string]
	end     func()
	control linkSlot
	clients linkSlot
}

type linkSlot struct {
	link  atomic.Pointer[Link]
	retry chan struct{}
}

// NewMesh returns a mesh of no members.
func NewMesh(options MeshOptions) *Mesh {
	m := &Mesh{options: options, remotes: map[uint64]*remote{}}
	m.ctx, m.stop = context.WithCancel(context.Background())
	return m
}

// AddMember starts keeping links to a member. For one that is known, it updates the address and
// redials any lost link at once.
func (m *Mesh) AddMember(member uint64, address string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.remotes[member]; r != nil {
		r.address.Store(&address)
		for _, l := range []*linkSlot{&r.control, &r.clients} {
			notify.Send(l.retry)
		}
		return
	}
	ctx, end := context.WithCancel(m.ctx)
	r := &remote{end: end, control: linkSlot{retry: make(chan struct{}, 1)}, clients: linkSlot{retry: make(chan struct{}, 1)}}
	r.address.Store(&address)
	m.remotes[member] = r
	if ctx.Err() == nil {
		m.running.Go(func() { m.maintainLink(ctx, member, Control, &r.control) })
		m.running.Go(func() { m.maintainLink(ctx, member, Clients, &r.clients) })
	}
}

// RemoveMember closes the links to a member for good.
func (m *Mesh) RemoveMember(member uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.remotes[member]; r != nil {
		r.end()
		delete(m.remotes, member)
	}
}

func (m *Mesh) remote(member uint64) *remote {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.remotes[member]
}

// Link returns the Control or Clients link to a member, or nil while there is none.
func (m *Mesh) Link(member uint64, purpose Purpose) *Link {
	switch r := m.remote(member); {
	case r == nil:
		return nil
	case purpose == Control:
		return r.control.link.Load()
	default:
		return r.clients.link.Load()
	}
}

// Linked returns the addresses of the members to which there is a Control link.
func (m *Mesh) Linked() map[uint64]string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	addresses := map[uint64]string{}
	for member, r := range m.remotes {
		if r.control.link.Load() != nil {
			addresses[member] = *r.address.Load()
		}
	}
	return addresses
}

// Post sends on the Control link, and reports false if there is none.
func (m *Mesh) Post(member uint64, service Service, message []byte) bool {
	link := m.Link(member, Control)
	return link != nil && link.Post(service, message)
}

var errUnknownMember = errors.New("the member is unknown")

// Dial opens a connection of its own to a member.
func (m *Mesh) Dial(ctx context.Context, member uint64, purpose Purpose) (*Conn, error) {
	r, hello := m.remote(member), m.options.Self
	if r == nil {
		return nil, errUnknownMember
	}
	hello.To, hello.Purpose = member, purpose
	return m.options.Authenticator.Dial(ctx, *r.address.Load(), hello)
}

var errNoLink = errors.New("there is no link to the member")

// DialWhileLinked is Dial for a connection that may be silent for long, and so cannot tell that the member has gone. It
// is closed when the Control link, which has heartbeats, is lost, or when ctx ends. The caller must end ctx.
func (m *Mesh) DialWhileLinked(ctx context.Context, member uint64, purpose Purpose) (*Conn, error) {
	link := m.Link(member, Control)
	if link == nil {
		return nil, errNoLink
	}
	conn, err := m.Dial(ctx, member, purpose)
	if err != nil {
		return nil, err
	}
	go func() {
		select {
		case <-link.lost:
		case <-ctx.Done():
		}
		_ = conn.Close() // the caller may have closed it
	}()
	return conn, nil
}

// Close closes every link that the mesh has dialled.
func (m *Mesh) Close() {
	m.mu.Lock()
	m.stop()
	m.mu.Unlock()
	m.running.Wait()
}

func (m *Mesh) maintainLink(ctx context.Context, member uint64, purpose Purpose, l *linkSlot) {
	const pause, quiet, repeat = 200 * time.Millisecond, 5 * time.Second, time.Minute
	var told Refusal
	for warnAt := time.Now().Add(quiet); ctx.Err() == nil; {
		conn, err := m.connect(ctx, member, purpose)
		if err == nil {
			link := NewLink(conn, member, m.options.Handler)
			release := context.AfterFunc(ctx, link.Close)
			l.link.Store(link)
			m.options.Changed(member, purpose, true)
			link.Run()
			l.link.Store(nil)
			m.options.Changed(member, purpose, false)
			release()
			warnAt = time.Now().Add(quiet)
		} else if refusal, refused := errors.AsType[Refusal](err); refused && refusal != told && purpose == Control {
			told = refusal
			m.options.Logger.Warn("cannot talk to a member", "member", member, "reason", refusal)
			m.options.Refused(member, refusal)
		} else if !refused && purpose == Control && time.Now().After(warnAt) && ctx.Err() == nil {
			warnAt = time.Now().Add(repeat)
			m.options.Logger.Warn("cannot reach a member: if it has moved, cluster-join must lead to it, or its own to this member", "member", member, "error", err)
		}
		select {
		case <-time.After(pause):
		case <-l.retry:
		case <-ctx.Done():
		}
	}
}

func (m *Mesh) connect(ctx context.Context, member uint64, purpose Purpose) (*Conn, error) {
	if member != m.options.Self.From {
		return m.Dial(ctx, member, purpose)
	}
	near, far := net.Pipe()
	m.running.Go(NewLink(&Conn{Conn: far}, member, m.options.Handler).Run)
	return &Conn{Conn: near}, nil
}
