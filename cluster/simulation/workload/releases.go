package workload

import (
	"math/rand/v2"
	"strconv"
	"sync/atomic"
)

// releases deploys version after version of a processor. Once that is acknowledged, no partition may run an earlier one.
var releases = Workload{Name: "releases", Start: func(r *Run, c *Client) func(*Client) {
	// A deployment of unknown outcome may take effect late and replace a later one, so the shared name is left alone after one.
	// Each release also has a name of its own, which every partition must know once that is acknowledged.
	var acknowledged, certain atomic.Int64
	var doubtful atomic.Bool
	deploy := func(send func(...string) Reply) {
		release := r.Unique()
		n, _ := strconv.ParseInt(release, 10, 64)
		if send("PROCESSOR.DEPLOY", "release-"+release, "return "+release).OK() {
			acknowledged.Store(n)
		}
		if doubtful.Load() {
			return
		}
		switch send("PROCESSOR.DEPLOY", "release", "return "+release).Outcome {
		case Acknowledged:
			certain.Store(n)
		case Unknown:
			doubtful.Store(true)
		case NotRun:
		}
	}
	invoke := func(send func(...string) Reply, key string) {
		named, least := acknowledged.Load(), certain.Load()
		if ran := send("INVOKE", "release-"+strconv.FormatInt(named, 10), key); ran.OK() && ran.N != named {
			r.Failf("release %d answered %d", named, ran.N)
		}
		if ran := send("INVOKE", "release", key); ran.OK() && ran.N < least {
			r.Failf("release %d ran after %d was deployed", ran.N, least)
		}
	}
	deploy(c.Must)
	r.RepeatOnce(func(c *Client, luck *rand.Rand) {
		if luck.IntN(8) == 0 {
			deploy(c.Do)
		}
	})
	r.Repeat(func(c *Client, luck *rand.Rand) { invoke(c.Do, strconv.Itoa(luck.IntN(100))) })
	return func(c *Client) {
		deploy(c.Must)
		r.EachMember(func(c *Client) { invoke(c.Must, r.Unique()) })
	}
}}
