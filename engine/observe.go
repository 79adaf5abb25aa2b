package engine

import (
	"fmt"
	"strconv"
	"time"

	"gridis/command"
	"gridis/resp"
	"gridis/tenant"
	"gridis/tenant/hotkeys"
)

// This file shows commands to MONITOR, SLOWLOG, LATENCY and HOTKEYS.

// Monitor starts or stops showing the caller every command of its tenant.
func (x *Executor) Monitor(on bool) {
	if on != x.monitors {
		x.monitors = on
		x.Tenant.Monitors.Set(x.Conn, on)
	}
}

// Monitors reports whether Monitor is on.
func (x *Executor) Monitors() bool { return x.monitors }

// shownWord hides the secrets among a request's words.
func shownWord(r command.Request, i int) []byte {
	s := r.Spec
	if arg := i - s.NameWords(); arg >= 0 && s.Is(command.Secret) && (s.Public == nil || !s.Public(r.Args(), arg)) {
		return []byte("(redacted)")
	}
	return r.Words[i]
}

func (f *frame) showMonitors() {
	if f.Spec.Is(command.Admin | command.SkipMonitor) {
		return
	}
	source := f.x.Address
	if f.Nested() && f.parent.Spec.Is(command.RunsScript|command.Invokes) {
		source = "lua"
	}
	micros := time.Now().UnixMicro()
	line := fmt.Appendf(nil, "+%d.%06d [%d %s]", micros/1e6, micros%1e6, f.Tx.DB(), source)
	if f.mayShowWhole() {
		for i := range f.Words {
			line = resp.AppendQuoted(append(line, ' '), shownWord(f.Request, i))
		}
	} else {
		for _, word := range abridged(f.Request) {
			line = resp.AppendQuoted(append(line, ' '), []byte(word))
		}
	}
	line = append(line, "\r\n"...)
	if m := &f.x.work.meter; m.holding {
		m.heldLines = append(m.heldLines, line)
	} else {
		f.Tenant.Monitors.Show(line)
	}
}

// mayShowWhole reports whether the tenant's clients have room for a monitor's line that has all of the request.
func (f *frame) mayShowWhole() bool {
	const smallBytes, escapeBytes, copies = 64 << 10, 4, 2
	bytes := 0
	for _, word := range f.Words {
		bytes += 1 + len(word)
	}
	return bytes <= smallBytes || int64(bytes)*escapeBytes*copies <= f.Tenant.ClientRoom()
}

func (f *frame) noteDuration(took time.Duration) {
	t, options := f.Tenant, f.Tenant.Options()
	if 0 <= options.SlowAfter && options.SlowAfter <= took && !f.Spec.Is(command.SkipSlowlog) {
		slow := tenant.SlowCommand{At: time.Now(), Took: took, Words: abridged(f.Request), Address: f.x.Address, Name: f.x.Name}
		if !f.waited && f.x.work.meter.holding { // one that has waited may be ended by another goroutine
			f.x.work.meter.heldSlow = append(f.x.work.meter.heldSlow, slow)
		} else {
			f.x.logSlow(slow)
		}
	}
	if 0 < options.SpikeAfter && options.SpikeAfter <= took {
		event := "command"
		if f.Spec.Is(command.Fast) {
			event = "fast-command"
		}
		t.Latency.Add(event, tenant.Spike{UnixSeconds: time.Now().Unix(), Took: took})
	}
}

func (x *Executor) logSlow(slow tenant.SlowCommand) {
	slow.Partitions = x.crossed
	x.Tenant.Slowlog.Add(slow, x.Tenant.Options().SlowlogLength)
}

// noteHotKeys counts a script as one command, and a transaction as those in it.
func (f *frame) noteHotKeys(replyBytes int) {
	if f.Spec.Is(command.RunsQueue) || f.Nested() && !f.parent.Spec.Is(command.RunsQueue) {
		return
	}
	m, tracker := &f.x.work.meter, &f.Tenant.HotKeys
	use := hotkeys.Use{Bytes: encodedSize(f.Words) + max(replyBytes, 0)} // earlier replies may have left during a wait
	if !f.waited {
		use.Took = m.settled - f.started
	}
	for key := range f.Spec.KeysIn(f.Args) {
		use.Keys = append(use.Keys, key)
	}
	if m.holding {
		f.x.updateStats(func(*tenant.Totals) { tracker.Note(use) })
	} else {
		tracker.Note(use)
	}
}

func encodedSize(words [][]byte) int {
	header := func(n int) int { return len("*\r\n") + len(strconv.Itoa(n)) }
	size := header(len(words))
	for _, word := range words {
		size += header(len(word)) + len(word) + len("\r\n")
	}
	return size
}

func abridged(r command.Request) (words []string) {
	const maxWords, maxBytes = 32, 128
	for i := range r.Words {
		switch word := shownWord(r, i); {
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
