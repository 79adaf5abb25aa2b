package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"

	"gridis/cluster"
	"gridis/cluster/topology"
	"gridis/conf"
	"gridis/engine"
	"gridis/persist/disk"
	"gridis/server"
)

// Members talk to each other on their main port plus this, unless told otherwise.
const peerPortOffset = 10000

// serveMember is serveAlone for a member of a cluster.
func serveMember(p *process) (err error) {
	s := p.settings
	options, err := memberOptions(s, p.dir)
	if err != nil {
		return err
	}
	if s.ClusterClientPort != 0 {
		direct, _, err := server.Listen(server.Endpoints{Hosts: strings.Fields(s.Bind), Port: s.ClusterClientPort})
		if err != nil {
			return fmt.Errorf("cluster-client-port: %w", err)
		}
		p.listeners = append(p.listeners, direct...)
	}
	node, err := cluster.New(options)
	if err != nil {
		return err
	}
	e, err := p.newEngine(node.Serve(engine.Options{}))
	if err != nil {
		return errors.Join(err, node.Close())
	}
	defer func() { err = errors.Join(err, node.Close(), e.Close()) }()
	if s.ClusterRecover {
		return recoverMember(p, node, e)
	}
	stop := func() {}
	defer func() { stop() }()
	open := sync.OnceValue(func() error {
		opened, err := p.open(e)
		if err == nil {
			stop = opened
		}
		return err
	})
	if err := node.Start(e, importer(e, open)); err != nil {
		return err
	}
	if err := open(); err != nil {
		return err
	}
	select {
	case <-p.ready(fmt.Sprintf("as member %d of a cluster, keeping data in %s: a write is answered once a majority has synced it", node.Self(), s.Dir)):
	case <-e.ShutdownRequested():
	case <-node.Removed():
		p.log.announce("This member has been removed from the cluster, and stops. Its directory can be deleted.")
	case <-node.Broken():
		return nil
	}
	node.Leave()
	return nil
}

func recoverMember(p *process, node *cluster.Node, e *engine.Engine) error {
	lost, err := node.Recover(e)
	if err != nil {
		return err
	}
	p.log.announce("This member is now a cluster by itself. Start it with --cluster-init, and have the others join with empty directories.")
	if len(lost) > 0 {
		p.log.announce(fmt.Sprintf("No survivor had the partitions %v, which are now empty.", lost))
	}
	return nil
}

func memberOptions(s *conf.Settings, dir disk.Dir) (o cluster.Options, err error) {
	switch {
	case !s.AppendOnly:
		return o, errors.New("a member of a cluster needs its log, so --appendonly no cannot be given")
	case s.ClusterInit && s.ClusterJoin != "":
		return o, errors.New("--cluster-init and --cluster-join cannot both be given: only the first member founds the cluster")
	case len(s.Import) > 0 && !s.ClusterInit:
		return o, errors.New("in a cluster, --import goes only with --cluster-init")
	}
	o = cluster.Options{
		Dir: dir, Bootstrap: s.ClusterInit, Recover: s.ClusterRecover, Import: len(s.Import) > 0, Dial: new(net.Dialer).DialContext,
		AcceptLogLoss: s.AcceptLogLoss, Spread: s.Placement == "spread", NearCacheBytes: int64(s.NearCacheBytes),
	}
	if o.Secret, err = clusterSecret(s); err != nil {
		return o, err
	}
	for seed := range strings.FieldsFuncSeq(s.ClusterJoin, func(r rune) bool { return r == ' ' || r == ',' }) {
		address, err := peerAddress(seed)
		if err != nil {
			return o, fmt.Errorf("cluster-join: %q is not host:port, or host:port@cluster-port", seed)
		}
		o.Seeds = append(o.Seeds, address)
	}
	port := cmp.Or(s.Port, s.TLSPort)
	peerPort := cmp.Or(s.PeerPort, port+peerPortOffset)
	if port == 0 && s.PeerPort == 0 || peerPort > 65535 {
		return o, fmt.Errorf("port %d plus %d is no port for the other members: give --cluster-port", port, peerPortOffset)
	}
	if o.Listeners, _, err = server.Listen(server.Endpoints{Hosts: strings.Fields(s.Bind), Port: peerPort}); err != nil {
		return o, fmt.Errorf("cluster-port: %w", err)
	}
	o.Addresses, err = announced(s, o.Listeners[0].Addr().(*net.TCPAddr).IP, port, peerPort)
	return o, err
}

func clusterSecret(s *conf.Settings) (string, error) {
	secret := cmp.Or(s.ClusterSecret, os.Getenv("GRIDIS_CLUSTER_SECRET"))
	if s.ClusterSecretFile != "" {
		text, err := os.ReadFile(s.ClusterSecretFile)
		if err != nil {
			return "", fmt.Errorf("cluster-secret-file: %w", err)
		}
		secret = strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	}
	if secret == "" {
		return "", errors.New("a cluster needs a secret: give --cluster-secret, --cluster-secret-file or GRIDIS_CLUSTER_SECRET")
	}
	return secret, nil
}

func peerAddress(seed string) (string, error) {
	seed, explicit, hasPeerPort := strings.Cut(seed, "@")
	host, text, err := net.SplitHostPort(seed)
	port, badPort := strconv.ParseUint(cmp.Or(explicit, text), 10, 16)
	if !hasPeerPort {
		port += peerPortOffset
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10)), errors.Join(err, badPort)
}

func announced(s *conf.Settings, bound net.IP, port, peerPort int) (a topology.Addresses, err error) {
	host := s.AnnounceHost
	if host == "" && bound.IsUnspecified() {
		host, err = os.Hostname()
	}
	address := func(announced, actual int) string {
		return net.JoinHostPort(cmp.Or(host, bound.String()), strconv.Itoa(cmp.Or(announced, actual)))
	}
	a.Main, a.Peer = address(s.AnnouncePort, port), address(s.AnnouncePeerPort, peerPort)
	if s.ClusterClientPort != 0 {
		a.Client = address(s.AnnounceClientPort, s.ClusterClientPort)
	}
	return a, err
}
