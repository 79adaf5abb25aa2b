package engine

import (
	"fmt"

	"gridis/command"
	"gridis/pubsub/event"
	"gridis/resp"
)

// resultOf turns the reply to a timer's command into what scheduler.Runner's Run returns.
// A bulk call in which any entry failed is a failure.
func resultOf(s *command.Spec, reply []byte, maxBytes int) ([]byte, error) {
	first, rest, err := resp.NextToken(reply)
	switch {
	case err != nil:
		return nil, resp.Error("ERR the command gave no reply")
	case first.Type == resp.TypeError:
		return nil, resp.Error(first.Text)
	case first.Type == resp.TypeMap && s.Scope == command.ScopeShards:
		if err := bulkFailure(rest, first.N); err != nil {
			return nil, err
		}
	}
	// No reply is more than this many times as long as its JSON.
	const expansion = 4
	if len(reply) > expansion*maxBytes {
		return nil, nil
	}
	v, _, _ := resp.NextValue(reply)
	if result := event.JSON(nil).Reply(v); len(result) <= maxBytes {
		return result, nil
	}
	return nil, nil
}

func bulkFailure(pairs []byte, count int64) error {
	var failed int64
	for range count {
		var name, value resp.Value
		name, pairs, _ = resp.NextValue(pairs)
		value, pairs, _ = resp.NextValue(pairs)
		switch {
		case string(name.Text) == "failed" && value.N == 0:
			return nil
		case string(name.Text) == "failed":
			failed = value.N
		case string(name.Text) == "errors" && len(value.Items) > 0:
			return resp.Error(fmt.Sprintf("ERR failed for %d of the entries, among them '%s': %s", failed, value.Items[0].Text, value.Items[1].Text))
		}
	}
	if failed > 0 {
		return resp.Error(fmt.Sprintf("ERR failed for %d of the entries", failed))
	}
	return nil
}
