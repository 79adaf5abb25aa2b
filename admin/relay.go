package admin

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"gridis/command"
	"gridis/pubsub/event"
	"gridis/resp"
)

// The console only looks. Its port may have no TLS, so it must not be a second way to change anything.
var (
	questions = []string{
		"info", "latency|histogram", "slowlog|get", "hotkeys|get", "select", "grid.members", "grid.partitions", "tenant.info", "tenant.list",
		"keyset.list", "keyset.info", "keyset.qbe", "keyset.count", "keyset.explain", "processor.list", "processor.get",
		"timer.list", "timer.get", "timer.next", "timer.history",
		"type", "pttl", "memory|usage", "strlen", "getrange", "json.get", "hlen", "hscan", "scard", "sscan", "llen", "lrange",
		"zcard", "zrange", "xlen", "xrevrange", "arcount", "arscan", "vcard", "vrange", "vinfo",
	}
	subscriptions = []string{"subscribe", "psubscribe"}
)

const (
	maxBodyBytes = 2 << 20
	maxCommands  = 16
)

// A connHandler serves a request that has logged in.
type connHandler func(*conn, http.ResponseWriter, *http.Request)

// loggedIn sends no WWW-Authenticate, so the browser never holds the password and cannot send it unasked.
func (s *Server) loggedIn(handle connHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c, err := s.connect(r)
		if err != nil {
			http.Error(w, err.Error(), statusFor(err))
			return
		}
		defer c.close()
		handle(c, w, r)
	}
}

// nameTenant is no command, so that it works whatever the user's ACL allows.
func nameTenant(c *conn, w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprint(w, c.tenant())
}

// answer writes a line for each command.
func answer(c *conn, w http.ResponseWriter, r *http.Request) {
	for range forward(c, w, r, questions) {
		if !passOn(c, w) {
			return
		}
	}
}

// listen writes a line for each reply and message, until either side hangs up.
func listen(c *conn, w http.ResponseWriter, r *http.Request) {
	for open := forward(c, w, r, subscriptions) > 0; open; {
		open = passOn(c, w)
	}
}

// forward sends the commands in a request's body and counts them, or refuses them all.
func forward(c *conn, w http.ResponseWriter, r *http.Request, allowed []string) int {
	commands, err := readCommands(http.MaxBytesReader(w, r.Body, maxBodyBytes), c.client.Engine.Table, allowed)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return 0
	}
	w.Header().Set("Content-Type", "application/jsonl")
	c.send(commands...)
	return len(commands)
}

func readCommands(body io.Reader, table *command.Table, allowed []string) (commands [][]string, err error) {
	if err := json.NewDecoder(body).Decode(&commands); err != nil {
		return nil, fmt.Errorf("the body must be a JSON array of commands, each an array of strings: %w", err)
	}
	if len(commands) == 0 || len(commands) > maxCommands || slices.ContainsFunc(commands, func(words []string) bool { return len(words) == 0 }) {
		return nil, fmt.Errorf("a request holds 1 to %d commands, none of them empty", maxCommands)
	}
	for _, words := range commands {
		var raw [][]byte
		for i, word := range words {
			if words[i], err = event.ParseBytes(word); err != nil {
				return nil, err
			}
			raw = append(raw, []byte(words[i]))
		}
		request, err := table.Resolve(raw)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(allowed, request.Spec.ID()) {
			return nil, fmt.Errorf("the console cannot run '%s' here: use a Redis client", request.Spec.ID())
		}
	}
	return commands, nil
}

// passOn writes the connection's next output as {"reply": …} or {"error": …}, and reports whether more can follow.
func passOn(c *conn, w http.ResponseWriter) bool {
	v, err := c.receive()
	if v.Type == resp.TypePush {
		v.Type = resp.TypeArray
	}
	var line event.JSON
	switch {
	case err != nil:
		line = line.Raw(`{"error":`).Text(err.Error())
	case v.Type == resp.TypeError:
		line = line.Raw(`{"error":`).Bytes(v.Text)
	default:
		line = line.Raw(`{"reply":`).Reply(v)
	}
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(patience))
	_, _ = w.Write(line.Raw("}\n")) // Flush reports a failure too
	return control.Flush() == nil && err == nil
}
