//go:build linux

// Package load is a load generator that costs less for each request than a server does:
// one thread, no allocation, and requests copied from a template. It checks every reply.
package load

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Work describes a load.
type Work struct {
	// Request is one or more commands, split by ";". Each of <0> to <9> becomes eight digits from Draw.
	Request string
	Draw    Draw
	Reply   Check // of all the commands of one request

	Connections int // 50 if zero
	Pipeline    int // requests in a batch, 1 if zero. A connection has one batch out at a time
	// Pace, if set, is requests a second. A batch's latency counts from when it was due, even if it left late.
	Pace  float64
	Timed bool   // latencies are kept even with no Pace
	Login string // a command that each connection starts with, and that must reply OK

	// Subscribers is a number of further connections to Channel. Each must get a Message for every request.
	Subscribers      int
	Channel, Message string
}

// RequestBytes is the size of one request.
func (w Work) RequestBytes() int { return len(newTemplate(w.Request).bytes) }

// Result is what a run measured.
type Result struct {
	Requests  int
	Took      time.Duration
	Latencies []time.Duration // of batches, sorted; only if Work.Pace or Work.Timed is set
}

// Rate is requests a second.
func (r Result) Rate() float64 { return float64(r.Requests) / r.Took.Seconds() }

// Percentile is the latency that this percentage of batches did not exceed.
func (r Result) Percentile(percent float64) time.Duration {
	return r.Latencies[int(float64(len(r.Latencies)-1)*percent/100)]
}

// Until says when to stop sending.
type Until func(requests int, elapsed time.Duration) bool

// For stops after a time.
func For(d time.Duration) Until {
	return func(_ int, elapsed time.Duration) bool { return elapsed >= d }
}

// Requests stops after n, which must be a multiple of the pipeline.
func Requests(n int) Until {
	return func(requests int, _ time.Duration) bool { return requests >= n }
}

type run struct {
	Work
	Result
	pool     *pool
	template template
	batch    []byte
	numbers  Numbers
	idle     []*connection
	awaited  int // replies and messages
	began    time.Time
}

// Run sends work to a port of this machine, and returns once all of it has been answered.
func Run(port int, work Work, until Until) (Result, error) {
	work.Connections, work.Pipeline = cmp.Or(work.Connections, 50), cmp.Or(work.Pipeline, 1)
	p, err := newPool()
	if err != nil {
		return Result{}, err
	}
	defer p.close()
	r := &run{Work: work, pool: p, template: newTemplate(work.Request)}
	r.batch = bytes.Repeat(r.template.bytes, work.Pipeline)
	if err := r.connect(port); err != nil {
		return Result{}, err
	}
	r.began = time.Now()
	for sending := true; sending || r.awaited > 0; {
		if sending {
			sending, err = r.send(until)
		}
		if err == nil {
			err = p.poll(r.receive)
		}
		if err != nil {
			return Result{}, fmt.Errorf("%.40s: %w", work.Request, err)
		}
	}
	r.Took = time.Since(r.began)
	slices.Sort(r.Latencies)
	return r.Result, nil
}

func (r *run) connect(port int) error {
	// A first exchange keeps the server's accepting of connections out of the run.
	greeting, welcome := "PING", Exactly("+PONG\r\n")
	if r.Login != "" {
		greeting, welcome = r.Login, OK
	}
	for range r.Connections {
		c, err := r.pool.dial(port, greeting, welcome)
		if err != nil {
			return err
		}
		c.check, r.idle = r.Reply, append(r.idle, c)
	}
	for range r.Subscribers {
		c, err := r.pool.dial(port, "SUBSCRIBE "+r.Channel, Series(Exactly("*3\r\n"), Bulks("subscribe", r.Channel), Integer))
		if err != nil {
			return err
		}
		c.check, c.subscriber = Strings("message", r.Channel, r.Message), true
	}
	return nil
}

// send gives each idle connection a batch, as far as they are due. It reports whether there will be more.
func (r *run) send(until Until) (bool, error) {
	for elapsed := time.Since(r.began); len(r.idle) > 0; r.idle = r.idle[1:] {
		if until(r.Requests, elapsed) {
			return false, nil
		}
		c := r.idle[0]
		c.due = elapsed
		if r.Pace > 0 {
			c.due = time.Duration(float64(r.Requests) / r.Pace * float64(time.Second))
		}
		if c.due > elapsed {
			break
		}
		for i := 0; r.Draw != nil && i < r.Pipeline; i++ {
			r.Draw(r.Requests+i, &r.numbers)
			r.template.fill(r.batch[i*len(r.template.bytes):], &r.numbers)
		}
		c.awaited = r.Pipeline
		r.Requests += r.Pipeline
		r.awaited += r.Pipeline * (1 + r.Subscribers)
		if err := c.write(r.batch); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r *run) receive(c *connection, replies int) {
	r.awaited -= replies
	c.awaited -= replies
	if c.awaited > 0 || c.subscriber {
		return
	}
	r.idle = append(r.idle, c)
	if r.Pace > 0 || r.Timed {
		r.Latencies = append(r.Latencies, time.Since(r.began)-c.due)
	}
}
