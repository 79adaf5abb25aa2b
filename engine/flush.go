package engine

import "gridis/command"

// dropSearchIndexes comes before a flush of database 0 that is in no transaction, because in Redis that drops them.
// They are definitions, which a cluster cannot change along with data, so each drop is a request of its own.
// One that the user may not make leaves its index as it is.
func (x *Executor) dropSearchIndexes(flush *Request) error {
	if err := x.Admit(flush); err != nil {
		return err
	}
	if !flush.Spec.Clears(flush.Args(), x.DB()) {
		return nil
	}
	if err := x.Router.ConfirmDefinitions(); err != nil {
		return nil //nolint:nilerr // the flush needs only its own partitions
	}
	for _, k := range x.Tenant.Keysets.All() {
		drop, err := x.Engine.Table.Resolve([][]byte{[]byte("FT.DROPINDEX"), []byte(k.Name)})
		if err != nil || !k.IsSearchIndex() || x.Permits(drop) != nil {
			continue
		}
		err = x.Router.Route(&Request{Request: drop})
		x.retract(&x.work.Reply, x.work.ReplyStart)
		if err == command.ErrNoReply || err == command.ErrClusterDown {
			return err
		}
	}
	return nil
}
