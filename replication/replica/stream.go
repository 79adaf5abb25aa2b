package replica

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gridis/command"
	"gridis/replication"
	"gridis/replication/agent"
	"gridis/resp"
	"gridis/store/codec"
	"gridis/tenant/upstream"
)

// A reader turns a master's stream into scripts, and has them applied.
type reader struct {
	*link
	agent *agent.Agent

	db int
	// ready is the transactions that have yet to be applied, up to readyAt.
	ready   script
	readyAt position
	// open is the transaction under way, and definitions its commands on scripts, functions and search indexes.
	open        script
	definitions [][][]byte
	inMulti     bool
	owesAck     bool
}

// stream applies what the master sends, until there is an error.
func (l *link) stream(a *agent.Agent) error {
	const readBytes = 256 << 10
	defer l.keepAcknowledging(a.Context())()
	r := &reader{link: l, agent: a, db: l.stored.db}
	if l.id != l.stored.id { // the next failover will have forgotten the old one
		r.endTransaction(l.stored.offset)
	}
	limits := resp.Limits{BulkBytes: 512 << 20, RequestBytes: l.engine.Settings().QueryBufferBytes}
	buffer, received, hold := make([]byte, readBytes), l.stored.offset, l.tenant.NewHolding()
	defer hold(0)
	var parser resp.Parser
	var words [][]byte
	for {
		if err := r.flush(); err != nil {
			return err
		}
		if held := parser.HeldBytes(0) + len(r.open); len(r.open) > limits.RequestBytes || !hold(held) {
			return fmt.Errorf("the source has sent a transaction of over %d bytes, for which the tenant's clients have no memory", held)
		}
		n, err := l.Read(buffer)
		if err != nil {
			return err
		}
		received += int64(n)
		parser.Feed(buffer[:n])
		for err == nil {
			if words, err = parser.Next(words[:0], limits); len(words) == 0 {
				break
			}
			err = r.take(words, received-int64(parser.Buffered()))
		}
		if _, garbled := errors.AsType[resp.ProtocolError](err); garbled {
			err = stopped{fmt.Errorf("the source's stream cannot be read: %w", err)}
		}
		if err != nil {
			return cmp.Or(r.flush(), err) // the copy gets as far as it can
		}
		parser.Suspend()
	}
}

// keepAcknowledging tells the master each second how much has been stored, until stop. The first also starts its stream.
func (l *link) keepAcknowledging(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		// A master that has yet to reap the process which wrote its file passes over an acknowledgement.
		for delay := 50 * time.Millisecond; ; delay = min(2*delay, time.Second) {
			l.acknowledge()
			if !replication.Sleep(ctx, delay) {
				return
			}
		}
	})
	return func() {
		cancel()
		l.conn.Close()
		running.Wait()
	}
}

func (l *link) acknowledge() {
	var offset int64
	l.update(func(s *upstream.Link) { offset = s.Offset })
	_ = l.conn.Send("REPLCONF", "ACK", strconv.FormatInt(offset, 10)) // whoever reads will see that the link is broken
}

// take deals with one command, which ends at an offset.
func (r *reader) take(words [][]byte, offset int64) error {
	switch name := words[0]; {
	case command.Is(name, "MULTI"):
		r.inMulti = true
	case command.Is(name, "EXEC"):
		r.inMulti = false
	case command.Is(name, "PING"):
	case command.Is(name, "REPLCONF"):
		r.owesAck = true
	case command.Is(name, "SELECT") && len(words) == 2:
		db, err := strconv.ParseUint(string(words[1]), 10, 16)
		r.db = int(db)
		if err != nil || r.db >= r.engine.Settings().Databases {
			return errNoDatabase(string(words[1]))
		}
	default:
		if err := r.add(adapted(words)); err != nil {
			return err
		}
	}
	if r.inMulti {
		return nil
	}
	if len(r.definitions) > 0 {
		if err := r.flush(); err != nil {
			return err
		}
		if err := r.define(); err != nil {
			return err
		}
	}
	r.endTransaction(offset)
	return nil
}

func (r *reader) endTransaction(offset int64) {
	r.readyAt = position{r.id, offset, r.db}
	r.ready, r.open = append(r.ready, r.open...).Int(endOfTransaction).Int(offset).Int(int64(r.db)), r.open[:0]
}

// ofSlots is the commands with which the masters of a cluster move slots.
var ofSlots = []string{"RESTORE-ASKING", "CLUSTER", "TRIMSLOTS", "SFLUSH"}

// add checks a command of the source's, which must not be able to do more than change keys, code and search indexes.
func (r *reader) add(words [][]byte) error {
	request, err := r.engine.Table.Resolve(words)
	s, inCluster := request.Spec, r.master.ranges != ""
	switch {
	case err == nil && isSourcesDefinition(request):
		r.definitions = append(r.definitions, new(codec.Read(script(nil).List(words))).List()) // a copy, since a MULTI may outlast the input
		return nil
	case err == nil && isForKeys(s):
	case inCluster && slices.Contains(ofSlots, strings.ToUpper(string(words[0]))):
		return errResharding
	case s != nil && err != nil:
		return stopped{fmt.Errorf("the source has sent %s in a form that Gridis lacks", s.Name)}
	default:
		return stopped{fmt.Errorf("the source has sent the command %.40q, which Gridis lacks or does not take from a source", words[0])}
	}
	if r.db >= r.engine.Settings().Databases { // as the file's head has selected it
		return errNoDatabase(strconv.Itoa(r.db))
	}
	if s.Clears != nil && s.Clears(request.Args(), r.db) {
		r.dropSearchIndexes()
	}
	if len(r.links) > 1 && s.Merge != command.NoMerge && len(s.Keys) == 0 {
		return errFullSync // a flush there concerns only that master's slots
	}
	for key := range s.KeysIn(request.Args()) {
		if inCluster && !r.master.owns(key) {
			return errResharding
		}
	}
	r.open = statement{r.db, words}.appendTo(r.open)
	return nil
}

func isForKeys(s *command.Spec) bool {
	return s.Is(command.Write|command.MayReplicate) && !s.Is(command.Admin|command.Operator|command.Defines) &&
		!slices.Contains([]string{"keyset", "processor", "timer"}, s.Family().Name)
}

// flush applies the transactions that are whole. The master hears of them only once they have committed, so that its WAIT tells the truth.
func (r *reader) flush() error {
	const maxKeptBytes = 1 << 20
	if len(r.ready) > 0 {
		err := r.agent.Do(applyName, []byte(positionMark(r.index)), []byte(r.source.Order), positionFormat.Encode(r.stored), []byte(r.id), r.ready)
		r.ready = r.ready[:0]
		if cap(r.ready) > maxKeptBytes {
			r.ready, r.open = nil, bytes.Clone(r.open)
		}
		if reply, _ := errors.AsType[resp.Error](err); reply.Code() == codeUnapplied {
			_ = r.restore(r.agent) // the transactions before that one have been applied
			return stopped{errors.New(strings.TrimPrefix(string(reply), codeUnapplied+" "))}
		} else if err != nil {
			return err
		}
		r.reach(r.readyAt)
	}
	if r.owesAck {
		r.owesAck = false
		r.acknowledge()
	}
	return nil
}

func errNoDatabase(number string) error {
	return stopped{fmt.Errorf("the source uses database %.20s: start with more --databases", number)}
}
