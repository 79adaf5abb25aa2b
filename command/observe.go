package command

import (
	"fmt"
	"time"

	"gridis/resp"
	"gridis/tenant"
)

// This file shows commands to MONITOR, SLOWLOG and LATENCY.

// Monitor starts or stops showing the client every command of its tenant.
func (cl *Client) Monitor(on bool) {
	if on != cl.monitoring {
		cl.monitoring = on
		cl.tenant.Monitors.Set(cl, on)
	}
}

// shownWord hides the secrets among the request's words.
func (r Request) shownWord(i int) []byte {
	s := r.Spec
	if arg := i - s.nameWords; arg >= 0 && s.Is(Secret) && (s.Public == nil || !s.Public(r.Args(), arg)) {
		return []byte("(redacted)")
	}
	return r.Words[i]
}

func (s *Spec) runsScript() bool { return s.Category == "scripting" && len(s.Keys) > 0 }

func (c *Call) showMonitors() {
	if c.Spec.Is(Admin | SkipMonitor) {
		return
	}
	source := fmt.Sprint(c.Client.Remote)
	if c.Nested() && c.caller.Spec.Category == "scripting" {
		source = "lua"
	}
	micros := time.Now().UnixMicro()
	line := fmt.Appendf(nil, "+%d.%06d [%d %s]", micros/1e6, micros%1e6, c.Tx.DB(), source)
	for i := range c.Words {
		line = resp.AppendQuoted(append(line, ' '), c.shownWord(i))
	}
	c.Tenant.Monitors.Show(append(line, "\r\n"...))
}

func (c *Call) noteDuration(took time.Duration) {
	t, options := c.Tenant, c.Tenant.Options()
	if 0 <= options.SlowAfter && options.SlowAfter <= took && !c.Spec.Is(SkipSlowlog) {
		t.Slowlog.Add(tenant.SlowCommand{
			At: time.Now(), Took: took, Words: c.abridged(), Address: fmt.Sprint(c.Client.Remote), Name: c.Client.Name,
		}, options.SlowlogLength)
	}
	if 0 < options.SpikeAfter && options.SpikeAfter <= took {
		event := "command"
		if c.Spec.Is(Fast) {
			event = "fast-command"
		}
		t.Latency.Add(event, tenant.Spike{UnixSeconds: time.Now().Unix(), Took: took})
	}
}

func (r Request) abridged() (words []string) {
	const maxWords, maxBytes = 32, 128
	for i := range r.Words {
		switch word := r.shownWord(i); {
		case i == maxWords-1 && len(r.Words) > maxWords:
			return append(words, fmt.Sprintf("... (%d more arguments)", len(r.Words)-i))
		case len(word) > maxBytes:
			words = append(words, fmt.Sprintf("%s... (%d more bytes)", word[:maxBytes], len(word)-maxBytes))
		default:
			words = append(words, string(word))
		}
	}
	return words
}
