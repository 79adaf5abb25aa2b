package node

import (
	"context"

	"gridis/cluster"
	"gridis/engine"
)

// assembleAlone gives a single node's engine its directory, if it stores anything.
func (p *parts) assembleAlone(options *engine.Options) error {
	if p.settings.MemoryOnly() {
		return nil
	}
	if err := p.takeDir(); err != nil {
		return err
	}
	options.Dir = p.dir
	return cluster.CheckStandalone(p.dir)
}

// loadAlone serves first, so that clients and probes are told LOADING meanwhile.
func (p *parts) loadAlone(ctx context.Context) error {
	if err := p.serve(); err != nil {
		return err
	}
	e := p.engine
	defer context.AfterFunc(ctx, e.AbortLoad)()
	return e.Load(func() error { return p.importDumps(ctx) })
}
