package node

import (
	"context"
	"errors"
)

// Recover makes the member whose directory the options name a cluster by itself, after a majority has been lost for good.
// It starts no node. It returns the partitions that no survivor had, which are now empty.
// ctx is heeded only until the work on the files begins.
func Recover(ctx context.Context, options Options) (lost []int, err error) {
	if options.Dir == "" {
		return nil, errors.New("node.Options: Recover needs the member's Dir")
	}
	l, err := options.launcher()
	if err != nil {
		return nil, err
	}
	return l.Recover(ctx)
}

// Recover is as the function Recover.
func (l *Launcher) Recover(ctx context.Context) (lost []int, err error) {
	l.settings.ClusterRecover = true
	p := &parts{Launcher: l}
	if err = p.assemble(ctx); err == nil {
		lost, err = p.member.Recover(p.engine)
	}
	return lost, p.close(err)
}
