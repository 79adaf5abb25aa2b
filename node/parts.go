package node

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"

	"gridis/admin"
	"gridis/cluster"
	"gridis/command/catalog"
	"gridis/engine"
	"gridis/persist"
	"gridis/persist/disk"
	"gridis/replication/replica"
	"gridis/server"
	"gridis/session"
	"gridis/store/alloc"
)

// parts is what a node is made of. Each is nil until it is opened, so close also undoes a start that has failed.
type parts struct {
	*Launcher

	listeners, adminListeners, peerListeners []net.Listener

	dir      *disk.OSDir
	member   *cluster.Node
	joinAddr string
	engine   *engine.Engine
	admin    *admin.Server
	server   *server.Server
	standby  *standby

	adminTLS *tls.Config
}

func (p *parts) start(ctx context.Context) error {
	if err := p.assemble(ctx); err != nil {
		return err
	}
	load := p.loadAlone
	if p.member != nil {
		load = p.loadMember
	}
	if err := load(ctx); err != nil {
		return err
	}
	replica.Start(p.engine)
	return nil
}

// assemble opens the ports and the directory, and makes an engine that has yet to be loaded.
func (p *parts) assemble(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	s := p.settings
	if err := p.listen(); err != nil {
		return err
	}
	if err := reserveDescriptors(s, p.log); err != nil {
		return err
	}
	if err := findACLFile(s); err != nil {
		return err
	}
	options := engine.Options{Table: catalog.Table(), Settings: s, Version: version, Logger: p.log, CheckTLS: checkTLS}
	if s.Clustered() {
		err = p.assembleMember(ctx, &options)
	} else {
		err = p.assembleAlone(&options)
	}
	if err != nil {
		return err
	}
	if p.engine, err = engine.New(options); err != nil {
		return err
	}
	p.level.follow(p.engine)
	return nil
}

// listen opens the ports whose numbers go in the settings, which cannot change once the engine has them.
func (p *parts) listen() (err error) {
	s := p.settings
	e := server.Endpoints{Hosts: strings.Fields(s.Bind), Port: s.Port, TLSPort: s.TLSPort, UnixSocket: s.UnixSocket, UnixSocketMode: s.UnixSocketMode}
	if s.TLSPort != 0 {
		if e.TLS, err = p.tlsConfig(clientTLS); err != nil {
			return err
		}
	}
	if s.AdminTLS {
		if p.adminTLS, err = p.tlsConfig(adminTLS); err != nil {
			return err
		}
	}
	if p.listeners, s.Port, err = server.Listen(e); err != nil {
		return err
	}
	if p.freeAdminPort {
		s.AdminPort, err = p.listenAdmin()
	}
	return err
}

func (p *parts) takeDir() (err error) {
	s := p.settings
	if p.dir, err = disk.OpenLocked(s.Dir); err != nil {
		return err
	}
	if err := checkImport(s, p.dir); err != nil {
		return err
	}
	if s.AcceptLogLoss && !s.ClusterRecover {
		return persist.AcceptLogLoss(p.dir, p.log)
	}
	return nil
}

// serve begins to answer clients and the admin port, unless it has already.
func (p *parts) serve() (err error) {
	if p.server != nil {
		return nil
	}
	p.endStandby()
	sessions := session.NewRegistry(p.engine)
	if err := p.serveAdmin(sessions); err != nil {
		return err
	}
	p.server, err = server.Serve(sessions, p.listeners, p.settings.EventLoops)
	return err
}

// stopServing returns once every connection is closed, and the server's own callers have ended.
func (p *parts) stopServing() {
	p.endStandby()
	if p.server != nil {
		p.server.Close()
	}
	if p.admin != nil {
		p.admin.Close()
	}
	p.server, p.admin = nil, nil
	if p.engine != nil {
		p.engine.StopCallers()
	}
}

// drain is what a node that has started does before close, so that no data and no request is lost.
func (p *parts) drain(reason error, save bool) error {
	if p.member != nil && reason != ErrBroken {
		p.member.Leave()
	}
	p.stopServing()
	if save {
		return p.engine.SaveForShutdown()
	}
	return nil
}

// close releases all that is open. It returns err, joined with whatever else goes wrong.
func (p *parts) close(err error) error {
	p.stopServing()
	for _, listener := range slices.Concat(p.listeners, p.adminListeners, p.peerListeners) {
		_ = listener.Close() // those that were served are closed already
	}
	if p.member != nil {
		err = errors.Join(err, p.member.Close())
	}
	if p.engine != nil {
		err = errors.Join(err, p.engine.Close())
		p.level.fix(p.engine.Settings())
	}
	if p.dir != nil {
		err = errors.Join(err, p.dir.Close())
	}
	alloc.Shrink()
	// Whoever reads a logfile may never see what the node's owner does with the error.
	if err != nil && p.settings.LogFile != "" {
		p.log.Error("stopping", "error", err)
	}
	return err
}
