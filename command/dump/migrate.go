package dump

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"time"

	"gridis/command"
	"gridis/persist/rdb"
	"gridis/resp"
	"gridis/store"
)

const (
	keyArgument, firstOption = 2, 5

	errKeyBesideKeys resp.Error = "ERR When using MIGRATE KEYS option, the key argument must be set to the empty string"
)

// migration is a MIGRATE's options.
type migration struct {
	copy, replace bool
	login         []string
	first, end    int // its keys, among the arguments
}

func parseMigration(args [][]byte) (m migration, err error) {
	m.first, m.end = keyArgument, keyArgument+1
	o := command.ReadOptions(args[firstOption:])
	for o.More() {
		switch {
		case o.Accept("COPY"):
			m.copy = true
		case o.Accept("REPLACE"):
			m.replace = true
		case o.Accept("AUTH"):
			m.login = []string{"AUTH", string(o.Next())}
		case o.Accept("AUTH2"):
			m.login = []string{"AUTH", string(o.Next()), string(o.Next())}
		case !o.Accept("KEYS"):
			o.Fail(command.ErrSyntax)
		case len(args[keyArgument]) > 0:
			o.Fail(errKeyBesideKeys)
		default:
			m.first, m.end = len(args)-len(o.Rest()), len(args)
			return m, nil
		}
	}
	return m, o.Err()
}

func migratedKeys(args [][]byte) (first, end int) {
	m, _ := parseMigration(args) // the handler refuses a fault
	return m.first, m.end
}

func precedesLogin(args [][]byte, i int) bool {
	return !slices.ContainsFunc(args[:i], func(arg []byte) bool { return command.Is(arg, "AUTH") || command.Is(arg, "AUTH2") })
}

// migrate holds its keys' locks throughout, so that no write to them is lost.
func migrate(c *command.Call) error {
	m, err := parseMigration(c.Args)
	db, dbErr := command.Int(c.Args[3])
	millis, timeoutErr := command.Int(c.Args[4])
	if err := cmp.Or(err, dbErr, timeoutErr); err != nil {
		return err
	}
	var entries []store.Entry
	for _, key := range c.Args[m.first:m.end] {
		if e := c.Tx.Find(key); e.Exists() {
			entries = append(entries, e)
		}
	}
	if len(entries) == 0 {
		c.Reply.Status("NOKEY")
		return nil
	}
	timeout := time.Duration(min(cmp.Or(max(millis, 0), 1000), 1<<40)) * time.Millisecond
	peer, err := dial(c, net.JoinHostPort(string(c.Args[0]), string(c.Args[1])), timeout)
	if err != nil {
		return err
	}
	defer peer.conn.Close()
	if m.login != nil {
		if err := peer.ask(m.login...); err != nil {
			return err
		}
	}
	if err := peer.ask("SELECT", strconv.FormatInt(db, 10)); err != nil {
		return err
	}
	c.Reply.OK()
	return m.send(peer, entries)
}

// send goes on past a key that is refused, and deletes only those that were taken.
func (m *migration) send(peer *target, entries []store.Entry) (refusal error) {
	for _, e := range entries {
		if !e.Exists() {
			continue // it was named twice
		}
		ttl := int64(0)
		if e.Deadline() != 0 {
			ttl = max(e.Deadline()-e.Tx().Now(), 1)
		}
		request := []string{"RESTORE", string(e.Key()), strconv.FormatInt(ttl, 10), string(rdb.Dump(&e))}
		if m.replace {
			request = append(request, "REPLACE")
		}
		switch err := peer.ask(request...); {
		case peer.broken:
			return err
		case err != nil:
			refusal = cmp.Or(refusal, err)
		case !m.copy:
			e.Delete()
		}
	}
	return refusal
}
