package replica

import (
	"errors"
	"fmt"

	"gridis/command"
	"gridis/command/search"
	"gridis/persist/rdb"
	"gridis/replication/stage"
	"gridis/resp"
	"gridis/scripting"
)

// This file runs a source's commands whose effects go in another log than the offset. So each may come again, and must then do no harm.

func isSourcesDefinition(r command.Request) bool {
	s := r.Spec
	if s.Name == "FT.DROPINDEX" && len(r.Args()) > 1 { // the source sends the deletions of the documents by themselves
		return false
	}
	return s.Is(command.Defines) && (s.Family().Name == "search" || s.Category == "scripting" && s.Family().Name != "processor")
}

// dropSearchIndexes is for a flush, which in the source has dropped them.
func (r *reader) dropSearchIndexes() {
	for _, k := range r.tenant.Keysets.All() {
		if k.IsSearchIndex() {
			r.definitions = append(r.definitions, [][]byte{[]byte("FT.DROPINDEX"), []byte(k.Name)})
		}
	}
}

// doneAlready reports whether an error is that of a command which has come again, or is about an index that was left behind.
func doneAlready(err error) bool {
	reply, _ := errors.AsType[resp.Error](err)
	return reply == scripting.ErrNoLibrary || search.IsNoOp(reply)
}

func (r *reader) define() error {
	defer func() { r.definitions = nil }()
	for _, words := range r.definitions {
		if err := r.defineOne(words); err != nil && !doneAlready(err) {
			return asFinal(err, fmt.Sprintf("the source's %s %.200s has failed here", words[0], words[1]))
		}
	}
	return nil
}

func (r *reader) defineOne(words [][]byte) error {
	switch onFunctions := command.Is(words[0], "FUNCTION"); {
	case onFunctions && command.Is(words[1], "LOAD"):
		words = [][]byte{words[0], words[1], []byte("REPLACE"), words[len(words)-1]}
	case onFunctions && command.Is(words[1], "RESTORE") && !command.Is(words[len(words)-1], "FLUSH"):
		words = append(words[:3], []byte("REPLACE"))
	case command.Is(words[0], "FT.CREATE"):
		return stage.PutIndex(r.agent, rdb.SearchIndex{Name: words[1], Words: words[2:]})
	}
	return r.agent.Do(string(words[0]), words[1:]...)
}
