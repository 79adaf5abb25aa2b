package sweep_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"gridis/command"
	"gridis/resp"
)

// A route is a way for a command to reach its handler.
type route struct {
	name string
	// run sends a sample's commands, and returns the reply to each with the route's own wrapping taken off.
	run func(*visit, []step) []resp.Value
	// allows is nil for a route that takes every command.
	allows func(step) bool
	// nested says that each command runs within another, and so cannot block.
	nested bool

	db       int
	user     string
	resp2    bool
	tracking bool
}

var (
	direct     = &route{name: "direct", run: each((*visit).ask)}
	inRESP2    = &route{name: "RESP2", run: each((*visit).ask), resp2: true}
	inPipeline = &route{name: "pipeline", run: pipeline}
	inMulti    = &route{name: "MULTI", run: each(transaction), allows: queues, nested: true}
	inScript   = &route{name: "script", run: each(script), allows: scriptMayCall, nested: true, resp2: true}
	inTimer    = &route{name: "timer", run: each(timer), allows: timerMayRun, nested: true}
	tracked    = &route{name: "tracking", run: each((*visit).ask), tracking: true}
	otherDB    = &route{name: "database", run: each((*visit).ask), db: 5}
	restricted = &route{name: "user", run: each((*visit).ask), user: "restricted"}

	routes = []*route{direct, inRESP2, inPipeline, inMulti, inScript, inTimer, tracked, otherDB, restricted}
)

// takes reports whether a sample should do by this route just what it does directly.
func (r *route) takes(s *sample) bool {
	if r.nested && len(s.waker) > 0 {
		return false
	}
	return r.allows == nil || !s.has(func(st step) bool { return !r.allows(st) })
}

func each(run func(*visit, step) resp.Value) func(*visit, []step) []resp.Value {
	return func(v *visit, steps []step) (replies []resp.Value) {
		for _, st := range steps {
			replies = append(replies, run(v, st))
		}
		return replies
	}
}

// paddingKey is read at each end of a pipeline, so that even one command is in the middle of a batch.
const paddingKey = tag + "padding"

func pipeline(v *visit, steps []step) (replies []resp.Value) {
	padding := []string{"STRLEN", paddingKey}
	batch := [][]string{padding}
	for _, st := range steps {
		batch = append(batch, v.wordsOf(st))
	}
	replies = v.exchange(append(batch, padding)...)
	return replies[1 : len(replies)-1]
}

func queues(st step) bool { return !st.Spec.Is(command.NoMulti | command.Immediate) }

func transaction(v *visit, st step) resp.Value {
	replies := v.exchange([]string{"MULTI"}, v.wordsOf(st), []string{"EXEC"})
	switch queued, executed := replies[1], replies[2]; {
	case string(queued.Text) != "QUEUED":
		return queued
	case len(executed.Items) != 1:
		return executed
	default:
		return executed.Items[0]
	}
}

func scriptMayCall(st step) bool { return !st.Spec.Is(command.NoScript) }

func script(v *visit, st step) resp.Value {
	keys := keysOf(st)
	eval := []string{"EVAL", "return redis.pcall(unpack(ARGV))", strconv.Itoa(len(keys))}
	return v.exchange(slices.Concat(eval, keys, v.wordsOf(st)))[0]
}

// timerMayRun is true of the data commands that do not block.
func timerMayRun(st step) bool {
	s := st.Spec
	blocks := s.Is(command.Blocking) && (slices.Contains(st.words, "BLOCK") || !strings.Contains(s.Syntax, "[BLOCK "))
	return s.Is(command.Write|command.ReadOnly|command.MayReplicate) && !s.Is(command.Admin|command.NoMulti|command.Secret) && !blocks
}

// routeTimer is the name of the timer that carries a command.
const routeTimer = "route"

// timer has the scheduler run a command now. The result comes as JSON, which it returns as a status.
func timer(v *visit, st step) resp.Value {
	set := []string{"TIMER.SET", routeTimer, "AT", strconv.FormatInt(time.Now().UnixMilli(), 10), "DO"}
	if reply := v.exchange(slices.Concat(set, v.wordsOf(st)))[0]; reply.Type == resp.TypeError {
		return reply
	}
	defer v.inspector.Do("TIMER.DEL", routeTimer) // it is kept if it fails
	for {
		push := v.listener.receive()
		if push.Type != resp.TypePush {
			return push
		}
		v.heard = append(v.heard, push)
		var event struct {
			Type, Error string
			Result      json.RawMessage
		}
		channel, payload := messageOf(push)
		if channel != "__timer__:"+routeTimer || json.Unmarshal([]byte(payload), &event) != nil {
			continue
		}
		switch event.Type {
		case "completed":
			return status(string(event.Result))
		case "failed":
			return failure(event.Error)
		}
	}
}
