package workload

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"gridis/resp"
)

// patience is longer than any fault lasts. A request that has no answer by then has hung.
const patience = time.Minute

// Outcome is what a client may conclude about its request.
type Outcome int

// The outcomes, from best to worst.
const (
	Acknowledged Outcome = iota
	NotRun
	Unknown
	outcomes
)

func (o Outcome) String() string {
	return [...]string{"acknowledged", "not run", "of unknown outcome"}[o]
}

// excuses has the errors that a fault may cause, by how they start. Any other breaks a promise.
var excuses = map[string]Outcome{
	// Round trips count in the limit, and a member that stands still makes them long.
	"ERR script exceeded the time limit of 1000 ms (processor-max-time)": NotRun,

	"UNCERTAIN": Unknown, "CLUSTERDOWN": NotRun, "LOADING": NotRun, "MISCONF": NotRun, "EXECABORT": NotRun,
	// A script that waits for other members can be made to run long.
	"ERR script stopped and rolled back, because it was holding up": NotRun,
}

// Reply is what became of a request.
type Reply struct {
	resp.Value
	Outcome Outcome
	// Call and Return are the moments at which it was sent and answered, in an order that all of a Run's clients share.
	Call, Return int64
}

// OK reports whether the request was acknowledged.
func (r Reply) OK() bool { return r.Outcome == Acknowledged }

// Strings is the text of each item of an array.
func (r Reply) Strings() (texts []string) {
	for _, item := range r.Items {
		texts = append(texts, string(item.Text))
	}
	return texts
}

// Client speaks to one member at a time, for one goroutine. It connects when it has to, and never repeats a request.
type Client struct {
	// Connections counts those that it has made. State such as a WATCH lasts only while this stays the same.
	Connections int
	// Expected has the starts of further errors that are not failures, and after which a request has not run.
	Expected []string

	run     *Run
	number  int64
	user    string
	choose  func() string
	address string
	conn    net.Conn
	unread  []byte
	onPush  func(resp.Value) // for RESP3
	// workedUnder is what was demanded when the connection was last known to be open.
	workedUnder *demand
	mustSucceed bool // whatever is demanded
}

func (r *Run) newClient(lane int) *Client {
	c := r.ClientOf("")
	c.choose = func() string {
		members := r.Cluster.Members()
		return members[lane%len(members)]
	}
	return c
}

// ClientOf returns a client that keeps to one address. It must be closed.
func (r *Run) ClientOf(address string) *Client {
	return &Client{run: r, number: r.clients.Add(1), user: r.Tenant, choose: func() string { return address }}
}

// AnyClient returns a client of a member that luck picks. It must be closed.
func (r *Run) AnyClient(luck *rand.Rand) *Client {
	members := r.Cluster.Members()
	return r.ClientOf(members[luck.IntN(len(members))])
}

// As returns a new client of the same member, for another user with the same password. It must be closed.
func (c *Client) As(user string) *Client {
	other := c.run.ClientOf(c.choose())
	other.user = user
	return other
}

// Close closes the connection. The next request makes another.
func (c *Client) Close() {
	if c.conn != nil {
		_ = c.conn.Close()
	}
	c.conn, c.unread = nil, nil
}

// Do sends one command.
func (c *Client) Do(words ...string) Reply { return c.Pipeline(words)[0] }

// Must is Do while the cluster is well, so that a failure breaks a promise.
func (c *Client) Must(words ...string) Reply { return c.MustPipeline(words)[0] }

// MustPipeline is the same for Pipeline.
func (c *Client) MustPipeline(commands ...[]string) []Reply {
	defer func(was bool) { c.mustSucceed = was }(c.mustSucceed)
	c.mustSucceed = true
	return c.Pipeline(commands...)
}

// Multi sends commands in a transaction, and returns the reply of its EXEC.
func (c *Client) Multi(commands ...[]string) Reply {
	return c.Pipeline(inMulti(commands)...)[len(commands)+1]
}

func inMulti(commands [][]string) [][]string {
	return slices.Concat([][]string{{"MULTI"}}, commands, [][]string{{"EXEC"}})
}

// Watching watches and reads some strings, and then sends the commands that decide makes of them in a transaction, all on
// one connection. It returns the reply of the EXEC, which has not run if a key has changed.
func (c *Client) Watching(keys []string, decide func(values []resp.Value) [][]string) Reply {
	replies := c.Pipeline(append([][]string{append([]string{"WATCH"}, keys...)}, each("GET", keys)...)...)
	if slices.ContainsFunc(replies, func(r Reply) bool { return !r.OK() }) {
		c.Close() // it may be watching
		return Reply{Outcome: NotRun}
	}
	var values []resp.Value
	for _, reply := range replies[1:] {
		values = append(values, reply.Value)
	}
	commands := decide(values)
	reply := c.exchange(inMulti(commands)...)[len(commands)+1]
	if !reply.OK() {
		c.Close()
	} else if reply.IsNull() {
		reply.Outcome = NotRun
	}
	return reply
}

// Pipeline sends commands together, and then reads their replies.
func (c *Client) Pipeline(commands ...[]string) []Reply {
	if c.connect() {
		return c.exchange(commands...)
	}
	time.Sleep(100 * time.Millisecond) // as a client does, before it tries again
	return slices.Repeat([]Reply{{Outcome: NotRun}}, len(commands))
}

// connect also follows its lane to another member, when the members have changed.
func (c *Client) connect() bool {
	address := c.choose()
	if c.conn != nil && address == c.address {
		return true
	}
	c.Close()
	c.address = address
	demanded := c.run.demand.Load()
	conn, err := c.run.Cluster.Dial(address)
	if err != nil {
		c.conclude("connecting", demanded, &Reply{Outcome: NotRun, Value: resp.Value{Token: resp.Token{Text: []byte(err.Error())}}})
		return false
	}
	c.conn, c.workedUnder = conn, demanded
	c.Connections++
	// A member that is behind may not have heard of the user yet.
	expected := c.Expected
	c.Expected = []string{"WRONGPASS"}
	if reply := c.exchange([]string{"AUTH", c.user, c.run.Password})[0]; !reply.OK() {
		c.Close()
		if c.mustSucceed {
			c.run.Failf("with no fault, %s cannot log in through %s: %s", c.user, c.address, reply.Text)
		}
	}
	c.Expected = expected
	return c.conn != nil
}

func (c *Client) exchange(commands ...[]string) []Reply {
	r, replies := c.run, make([]Reply, len(commands))
	var w resp.Writer
	for _, words := range commands {
		w.Strings(words...)
	}
	began, demanded, call := time.Now(), r.demand.Load(), r.moments.Add(1)
	_ = c.conn.SetDeadline(began.Add(patience))
	_, err := c.conn.Write(w.Bytes())
	for i, words := range commands {
		reply := &replies[i]
		if err == nil {
			reply.Value, err = c.read()
		}
		reply.Call, reply.Return, reply.Outcome = call, r.moments.Add(1), Unknown
		if err == nil {
			reply.Outcome, c.workedUnder = c.judge(words[0], reply.Value), demanded
		} else {
			if c.workedUnder != demanded {
				demanded = nil // an earlier fault may have closed the connection while it was idle
			}
			reply.Text = []byte(err.Error())
		}
		c.record(began, words, reply)
		c.conclude(words[0], demanded, reply)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		r.Failf("%s through %s, by client %d, had no answer for %v", commands[0][0], c.address, c.number, patience)
	}
	if err != nil {
		c.Close()
	}
	return replies
}

// conclude counts an outcome, and holds it to what was demanded when the request began.
func (c *Client) conclude(what string, demanded *demand, reply *Reply) {
	r := c.run
	r.outcomes[reply.Outcome].Add(1)
	switch {
	case reply.OK() || c.expects(reply.Value):
	case c.mustSucceed:
		r.Failf("with no fault, %s through %s is %s: %s", what, c.address, reply.Outcome, reply.Text)
	case demanded.covers(c.address) && demanded == r.demand.Load():
		r.Failf("%s, %s through %s is %s: %s", demanded.why, what, c.address, reply.Outcome, reply.Text)
	}
}

// Receive waits for a message to a subscriber, and reports false if there is none in time.
func (c *Client) Receive(wait time.Duration) (resp.Value, bool) {
	if c.conn == nil {
		return resp.Value{}, false
	}
	began := time.Now()
	_ = c.conn.SetReadDeadline(began.Add(wait))
	v, err := c.read()
	if err == nil {
		c.record(began, nil, &Reply{Value: v})
	} else if !errors.Is(err, os.ErrDeadlineExceeded) {
		c.Close()
	}
	return v, err == nil
}

func (c *Client) connected() bool { return c.conn != nil }

// read never reuses its buffer, since replies point into it.
func (c *Client) read() (resp.Value, error) {
	for {
		v, rest, err := resp.NextValue(c.unread)
		if v.Type == resp.TypePush {
			c.unread = rest
			c.record(time.Now(), nil, &Reply{Value: v})
			c.onPush(v)
			continue
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			c.unread = rest
			return v, err
		}
		if len(c.unread) == cap(c.unread) {
			c.unread = slices.Grow(c.unread, max(len(c.unread), 1<<10))
		}
		n, err := c.conn.Read(c.unread[len(c.unread):cap(c.unread)])
		c.unread = c.unread[:len(c.unread)+n]
		if err != nil {
			return v, err
		}
	}
}

func (c *Client) expects(v resp.Value) bool {
	return v.Type == resp.TypeError && slices.ContainsFunc(c.Expected, func(start string) bool { return strings.HasPrefix(string(v.Text), start) })
}

// judge gives an EXEC the worst outcome of its commands.
func (c *Client) judge(command string, v resp.Value) (outcome Outcome) {
	for _, item := range v.Items {
		outcome = max(outcome, c.judge(command, item))
	}
	if v.Type != resp.TypeError {
		return outcome
	}
	if c.expects(v) {
		return NotRun
	}
	for start, outcome := range excuses {
		if strings.HasPrefix(string(v.Text), start) {
			return outcome
		}
	}
	c.run.Failf("%s through %s was told %s", command, c.address, v.Text)
	return Unknown
}

func (c *Client) record(began time.Time, words []string, reply *Reply) {
	if c.run.History != nil {
		const layout = "15:04:05.0000"
		_, _ = fmt.Fprintf(c.run.History, "%s %s [%d,%d] client %d %s@%s %.60s -> %s\n",
			began.Format(layout), time.Now().Format(layout), reply.Call, reply.Return, c.number, c.user, c.address, words, appendValue(nil, reply.Value))
	}
}

func appendValue(line []byte, v resp.Value) []byte {
	switch {
	case v.IsNull():
		return append(line, "nil"...)
	case v.Elements() == 0 && v.Type != resp.TypeArray:
		return append(line, v.Text[:min(len(v.Text), 400)]...)
	}
	line = append(line, '[')
	for _, item := range v.Items {
		line = append(appendValue(line, item), ' ')
	}
	return append(line, ']')
}
