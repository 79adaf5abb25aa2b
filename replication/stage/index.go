package stage

import (
	"errors"

	"gridis/command"
	"gridis/command/search"
	"gridis/persist/rdb"
	"gridis/replication/agent"
	"gridis/resp"
)

// PutIndex makes a search index, in place of any with its name. One that Gridis cannot make leaves the old one alone.
// As with libraries, this is not part of a Commit.
func PutIndex(a *agent.Agent, x rdb.SearchIndex) error {
	if _, err := search.Parse(x.Name, x.Words); err != nil {
		return command.ReplyFor(err)
	}
	// FT.DROPINDEX also takes an alias, and would then drop an index of another name.
	for _, frees := range []string{"FT.ALIASDEL", "FT.DROPINDEX"} {
		err := a.Do(frees, x.Name)
		if reply, _ := errors.AsType[resp.Error](err); err != nil && !search.IsNoOp(reply) {
			return err
		}
	}
	err := a.Do("FT.CREATE", append([][]byte{x.Name}, x.Words...)...)
	for _, alias := range x.Aliases {
		if err == nil {
			err = a.Do("FT.ALIASUPDATE", alias, x.Name)
		}
	}
	return err
}

// PutIndexes is PutIndex for those of a file. One that Gridis cannot make is no reason to refuse the keys, and so is only warned of.
func PutIndexes(a *agent.Agent, f *File) error {
	for _, x := range f.Indexes {
		cause := x.Lacks
		if cause == nil {
			cause = PutIndex(a, x)
		}
		reply, isReply := errors.AsType[resp.Error](cause)
		switch {
		case cause == nil:
		case x.Lacks != nil || isReply && !agent.MayPass(reply):
			f.Warn(x.Warning(cause))
		default:
			return cause
		}
	}
	return nil
}
