package replication

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gridis/command"
	"gridis/replication/primary"
	"gridis/resp"
	"gridis/session"
	"gridis/store"
)

const errKeysDenied resp.Error = "NOPERM an export has every key, and this user may not read them all"

func replicaOf(c *command.Call) *session.Replica {
	s := session.Of(c)
	if s.Replica == nil {
		s.Replica = new(session.Replica)
	}
	return s.Replica
}

// stream runs work that writes to the connection by itself, after the replies so far.
func stream(c *command.Call, work func(*session.Session) error) (err error) {
	s := session.Of(c)
	if s.Follows() {
		return command.ErrNoReply
	}
	s.AwaitEarlierReplies()
	c.Aside(func() { err = work(s) })
	return err
}

func sendFile(c *command.Call) error {
	if !replicaOf(c).NoKeys && !c.MayAccessEveryKey(command.Reads) {
		return errKeysDenied
	}
	shards := store.AllShards
	if c.Caller.Direct { // redis-cli --cluster backup takes a file from each master
		shards = c.Tenant.Store.Led()
	}
	err := stream(c, func(s *session.Session) error { return primary.Sync(s, shards) })
	c.Caller.Closing = err == nil // a replica would otherwise wait for a stream of changes that never comes
	return err
}

func partialSync(c *command.Call) error {
	next, err := command.Int(c.Args[1])
	switch r := replicaOf(c); {
	case err != nil:
		return err
	case !c.MayAccessEveryKey(command.Reads):
		return errKeysDenied
	case r.FileOnly || r.NoKeys:
		return resp.Error("ERR a file without the writes that follow it is for SYNC")
	}
	err = stream(c, func(s *session.Session) error { return primary.PartialSync(s, string(c.Args[0]), next-1) })
	if err != nil && command.ReplyFor(err).Code() != "NOMASTERLINK" {
		return resp.Error("NOMASTERLINK " + string(command.ReplyFor(err))) // after any other code, Redis falls back on SYNC
	}
	if err == nil {
		session.Of(c).Replies = session.NoReplies
	}
	return err
}

func configure(c *command.Call) (err error) {
	if len(c.Args)%2 != 0 {
		return command.ErrSyntax
	}
	r := replicaOf(c)
	for pair := range slices.Chunk(c.Args, 2) {
		switch option, value := pair[0], pair[1]; {
		case command.Is(option, "ACK"):
			acknowledge(r, value)
			return nil
		case command.Is(option, "LISTENING-PORT"):
			var port int64
			port, err = command.IntIn(value, 0, math.MaxUint16, nil)
			r.Port = int(port)
		case command.Is(option, "IP-ADDRESS"):
			r.Host, err = hostIn(value)
		case command.Is(option, "CAPA"):
			r.EndMark = r.EndMark || command.Is(value, "EOF")
		case command.Is(option, "VERSION"): // only Valkey sends it
			major, _, _ := bytes.Cut(value, []byte("."))
			number, _ := strconv.Atoi(string(major))
			r.Valkey = number >= 9
		case command.Is(option, "RDB-ONLY"):
			r.FileOnly = string(value) == "1"
		case command.Is(option, "RDB-FILTER-ONLY"):
			err = filter(r, value)
		case command.Is(option, "RDB-NO-COMPRESS"), command.Is(option, "RDB-NO-CHECKSUM"):
		default:
			err = fmt.Errorf("Unrecognized REPLCONF option: %.128s", option) //nolint:staticcheck // Redis's words
		}
		if err != nil {
			return err
		}
	}
	c.Reply.OK()
	return nil
}

// acknowledge keeps only the latest offset, and as in Redis gives no reply.
func acknowledge(r *session.Replica, offset []byte) {
	if n, isNumber := resp.ParseInt(offset); isNumber && r.Acks != nil {
		select {
		case <-r.Acks:
		default:
		}
		r.Acks <- n
	}
}

// hostIn refuses what could not stand in a line of INFO.
func hostIn(value []byte) (string, error) {
	const maxBytes = 255
	if len(value) > maxBytes || slices.ContainsFunc(value, func(b byte) bool { return b <= ' ' || b == ',' || b > '~' }) {
		return "", resp.Error("ERR REPLCONF ip-address is neither a name nor an address")
	}
	return string(value), nil
}

// filter reads RDB-FILTER-ONLY, which lists what the file is to contain. Only FUNCTIONS can be listed.
func filter(r *session.Replica, list []byte) error {
	parts := bytes.Fields(list)
	for _, part := range parts {
		if !command.Is(part, "FUNCTIONS") {
			return fmt.Errorf("Unsupported rdb-filter-only option: %.128s", part) //nolint:staticcheck // Redis's words
		}
	}
	r.NoKeys, r.NoFunctions = true, len(parts) == 0
	return nil
}
