package server

import (
	"cmp"
	"slices"
	"strings"

	"gridis/command"
	"gridis/resp"
)

func documentCommands(c *command.Call) error {
	replyDocs(c.Reply, slices.DeleteFunc(namedCommands(c), func(s *command.Spec) bool { return s == nil }))
	return nil
}

func replyDocs(w *resp.Writer, specs []*command.Spec) {
	w.Map(len(specs))
	for _, s := range specs {
		start, fields := w.Field(s.ID()).Mark(), 2
		w.Field("summary").String(s.Summary)
		w.Field("group").String(s.Family().Name)
		if subcommands := s.Subcommands(); len(subcommands) > 0 {
			replyDocs(w.Field("subcommands"), subcommands)
			fields++
		} else if len(s.Arguments()) > 0 {
			replyArguments(w.Field("arguments"), s.Arguments())
			fields++
		}
		w.Insert(start, (*resp.Writer).Map, fields)
	}
}

func replyArguments(w *resp.Writer, arguments []command.Argument) {
	w.Array(len(arguments))
	for _, a := range arguments {
		start, fields := w.Mark(), 3
		w.Field("name").String(cmp.Or(a.Value, strings.ToLower(a.Token), "options"))
		w.Field("type").String(argumentType(a))
		replyStatuses(w.Field("flags"), "", argumentFlags(a))
		if a.Token != "" {
			w.Field("token").String(a.Token)
			fields++
		}
		if len(a.Parts) > 0 {
			replyArguments(w.Field("arguments"), a.Parts)
			fields++
		}
		w.Insert(start, (*resp.Writer).Map, fields)
	}
}

func argumentType(a command.Argument) string {
	switch {
	case a.OneOf:
		return "oneof"
	case len(a.Parts) > 0:
		return "block"
	case a.Value == "":
		return "pure-token"
	case a.Value == "key":
		return "key"
	}
	return "string"
}

func argumentFlags(a command.Argument) (flags []string) {
	if a.Optional {
		flags = append(flags, "optional")
	}
	if a.Multiple {
		flags = append(flags, "multiple")
	}
	if a.Multiple && a.Token != "" {
		flags = append(flags, "multiple_token")
	}
	return flags
}
