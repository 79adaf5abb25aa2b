package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gridis/replication"
	"gridis/replication/agent"
	"gridis/replication/remote"
	"gridis/resp"
	"gridis/tenant"
	"gridis/tenant/upstream"
)

// A link follows one master.
type link struct {
	*follower
	index  int
	master master
	conn   *remote.Conn // nil while there is none
	// stored is the position in the tenant, and id that of the master's history, which a failover changes.
	stored position
	id     string
	// offered is where a full sync that the master has begun will leave the copy, or nil.
	offered *position
	copying bool // the last try got as far as that

	// Under the follower's mutex:
	status       upstream.Link
	heard, broke time.Time
}

func (l *link) update(change func(*upstream.Link)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.status)
}

// fail logs an error only once, however often it comes.
func (l *link) fail(state upstream.State, err error) {
	l.update(func(s *upstream.Link) {
		if s.State == upstream.Connected {
			l.broke = time.Now()
		}
		if state != upstream.Stopped && s.Error != err.Error() {
			l.log.Warn("the link to the source is down, and will be tried again", "master", l.master.address, "error", err)
		}
		s.State, s.Error, s.ReadOffset = state, err.Error(), s.Offset
	})
}

// Read reads from the master, and notes that it is alive.
func (l *link) Read(p []byte) (int, error) {
	n, err := l.conn.Read(p)
	l.tenant.Stats.CountReplication(tenant.ReplicationTotals{BytesIn: int64(n)})
	l.update(func(s *upstream.Link) {
		if n > 0 {
			l.heard = time.Now()
		}
		if s.State == upstream.Syncing {
			s.SyncedBytes += int64(n)
		} else {
			s.ReadOffset += int64(n)
		}
	})
	return n, err
}

func (l *link) close() {
	if l.conn != nil {
		l.conn.Close()
	}
	l.conn, l.offered = nil, nil
}

// restore reads the stored position, which an uncertain outcome or another member may have moved.
func (l *link) restore(a *agent.Agent) error {
	p, err := readMark(a, positionMark(l.index), positionFormat)
	if err == nil {
		l.reach(p)
	}
	return err
}

func (l *link) reach(p position) {
	l.stored = p
	l.update(func(s *upstream.Link) { s.ID, s.Offset, s.ReadOffset = p.id, p.offset, max(s.ReadOffset, p.offset) })
}

// connect asks the master to go on from a position, or with nil for a full sync. Either way, it may be offered one.
func (l *link) connect(ctx context.Context, from *position) (err error) {
	settings := l.engine.Settings()
	if l.conn, err = l.dial(ctx, l.master.address, replication.Timeout(settings)); err != nil {
		return err
	}
	defer l.conn.Within(ctx)()
	if from == nil && l.master.ranges != "" {
		if now, err := layoutAt(l.conn, l.master.address); err != nil {
			return err
		} else if now.moving || !slices.ContainsFunc(now.masters, func(m master) bool { return m.ranges == l.master.ranges }) {
			return errResharding
		}
	}
	for _, options := range [][]string{
		{"REPLCONF", "listening-port", strconv.Itoa(cmp.Or(settings.AnnouncePort, settings.Port, settings.TLSPort))},
		{"REPLCONF", "capa", "eof", "capa", "psync2"},
		{"REPLCONF", "version", "9.1.0"}, // Valkey refuses field deadlines to a replica that may not read them; Redis refuses the option
	} {
		_, err := l.conn.Do(options...)
		if _, refused := errors.AsType[resp.Error](err); err != nil && !refused {
			return err
		}
	}
	request := []string{"PSYNC", "?", "-1"}
	if from != nil {
		request = []string{"PSYNC", from.id, strconv.FormatInt(from.offset+1, 10)}
	}
	reply, err := l.conn.Do(request...)
	if err != nil {
		return err
	}
	switch words := strings.Fields(string(reply.Text)); {
	case len(words) == 3 && words[0] == "FULLRESYNC":
		l.offered = &position{id: words[1]}
		l.offered.offset, err = strconv.ParseInt(words[2], 10, 64)
	case from != nil && len(words) > 0 && words[0] == "CONTINUE":
		l.id = from.id
		if len(words) > 1 {
			l.id = words[1]
		}
	default:
		err = fmt.Errorf("PSYNC was answered %.100q", reply.Text)
	}
	return err
}

// keep streams, and connects again whenever the link breaks. One on which a full sync is offered stays open.
func (l *link) keep(ctx context.Context) error {
	for retry := new(backoff); ; {
		err := agent.With(ctx, l.engine, l.tenant, l.resume)
		if _, final := errors.AsType[stopped](err); final || err == errFullSync || err == errResharding {
			return err
		}
		l.close()
		if ctx.Err() != nil {
			return nil
		}
		l.fail(upstream.Connecting, err)
		if !retry.wait(ctx, time.Second) {
			return nil
		}
		if l.master.ranges != "" {
			l.findSuccessor(ctx)
		}
	}
}

// findSuccessor looks for the master that has this link's slots after a failover.
func (l *link) findSuccessor(ctx context.Context) {
	now, _ := l.discover(ctx) // if none answers, the address that there is will do
	if i := slices.IndexFunc(now.masters, func(m master) bool { return m.ranges == l.master.ranges }); i >= 0 {
		l.update(func(*upstream.Link) { l.master.address = now.masters[i].address })
	}
}

func (l *link) resume(a *agent.Agent) error {
	if l.conn == nil {
		if err := l.restore(a); err != nil {
			return err
		}
		if err := l.connect(a.Context(), &l.stored); err != nil {
			return err
		}
		if l.offered != nil {
			return errFullSync
		}
	}
	defer l.close()
	defer l.conn.Within(a.Context())()
	l.log.Info("following", "master", l.master.address, "offset", l.stored.offset)
	l.update(func(s *upstream.Link) {
		s.State, s.Error, s.ReadOffset, l.heard = upstream.Connected, "", s.Offset, time.Now()
	})
	return l.stream(a)
}
