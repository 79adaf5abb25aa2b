package server

import (
	"slices"
	"strings"

	"gridis/command"
)

// policies is Redis's tips for a client of its cluster: to which members it should send a command, and how it should combine their replies.
var policies = []struct {
	request, response string
	commands          []string
}{
	{"all_nodes", "all_succeeded", strings.Fields("acl|deluser acl|save acl|setuser client|setinfo client|setname config|resetstat config|rewrite config|set script|flush script|load slowlog|reset")},
	{"all_nodes", "agg_sum", strings.Fields("latency|reset slowlog|len")},
	{"all_nodes", "special", strings.Fields("latency|doctor latency|graph latency|histogram latency|history latency|latest")},
	{"all_nodes", "", strings.Fields("slowlog|get")},
	{"all_shards", "all_succeeded", strings.Fields("flushall flushdb function|delete function|flush function|load function|restore memory|purge ping")},
	{"all_shards", "one_succeeded", strings.Fields("function|kill script|kill")},
	{"all_shards", "agg_logical_and", strings.Fields("script|exists")},
	{"all_shards", "agg_min", strings.Fields("wait waitaof")},
	{"all_shards", "agg_sum", strings.Fields("dbsize")},
	{"all_shards", "special", strings.Fields("function|stats info memory|doctor memory|stats randomkey")},
	{"all_shards", "", strings.Fields("keys")},
	{"multi_shard", "all_succeeded", strings.Fields("mset msetex")},
	{"multi_shard", "agg_sum", strings.Fields("del exists touch unlink")},
	{"multi_shard", "", strings.Fields("mget")},
	{"special", "special", strings.Fields("scan")},
}

func tipsOf(s *command.Spec) (tips []string) {
	switch {
	case s.Is(command.Random):
		tips = append(tips, "nondeterministic_output")
	case s.Is(command.Unordered):
		tips = append(tips, "nondeterministic_output_order")
	}
	for _, p := range policies {
		if !slices.Contains(p.commands, s.ID()) {
			continue
		}
		tips = append(tips, "request_policy:"+p.request)
		if p.response != "" {
			tips = append(tips, "response_policy:"+p.response)
		}
	}
	return tips
}
